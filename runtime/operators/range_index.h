// Finds, among a run of a join table's entries, those whose bounds overlap a row's.
//
// The run is sorted by `low`, so those that start too late are found by halving. The rest are walked backward, and one
// that ends too early leads past all before it that end no later.
#pragma once

#include "runtime/operators/record_list.h"

namespace usql::rt {

class RangeIndex {
  struct Node {
    Bounds bounds;
    // Each is the place after a node, or the start of the run. While the run is sorted, they hold its entry.
    struct Links {
      uint32_t near;  // The nearest earlier node with a greater `high`.
      uint32_t far;   // One further along that chain: the lowest set bit of its length, in steps.
    } links;
  };

 public:
  static constexpr uint64_t kBytesPerRow = sizeof(Node);
  // It is quicker to test every entry of a shorter run.
  static constexpr uint32_t kShortestRun = 8;

  // One row's way through the run from `begin` to `end`.
  struct Search {
    Bounds bounds;
    uint32_t begin;
    uint32_t end;
    uint32_t row;
  };

  void reserve(size_t entry_count) {
    if (entry_count > nodes_.capacity()) nodes_.reserve_untouched(entry_count);
  }

  // Reorders the run, which starts at entry `begin`. Workers may add different runs at once.
  template <class BoundsOf>
  void add(std::span<uint64_t> run, uint32_t begin, BoundsOf bounds_of) {
    for (size_t index = 0; index < run.size(); ++index)
      nodes_[begin + index] = {bounds_of(run[index]), std::bit_cast<Node::Links>(run[index])};
    arrange(run, begin);
  }

  // Takes from each search the entries that start too late.
  void narrow(std::span<Search> searches) const;

  // Gives `visit` the entries of a narrowed search that end late enough, for as long as it returns true.
  template <class Visit>
  void walk(const Search& search, Visit visit) const {
    for (uint64_t end = search.end; end != search.begin;) {
      if (nodes_[end - 1].bounds.high < search.bounds.low) {
        const auto [near, far] = nodes_[end - 1].links;
        end = far != search.begin && nodes_[far - 1].bounds.high < search.bounds.low ? far : near;
      } else if (!visit(--end)) {
        return;
      }
    }
  }

 private:
  void arrange(std::span<uint64_t> run, uint32_t begin);

  Buffer<Node> nodes_;
};

}  // namespace usql::rt

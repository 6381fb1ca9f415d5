#include "runtime/operators/range_index.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace usql::rt {

void RangeIndex::arrange(std::span<uint64_t> run, uint32_t begin) {
  Node* const first = nodes_.data() + begin;
  boost::sort::pdqsort_branchless(first, first + run.size(), [](const Node& left, const Node& right) {
    return left.bounds.low < right.bounds.low;
  });
  uint32_t chain_length = 0;
  for (uint32_t index = 0; index < run.size(); ++index) {
    uint32_t near = begin + index;
    for (; near != begin && nodes_[near - 1].bounds.high <= first[index].bounds.high; --chain_length)
      near = nodes_[near - 1].links.near;
    uint32_t far = near;
    for (int jumps = std::countr_zero(++chain_length); jumps != 0; --jumps) far = nodes_[far - 1].links.far;
    run[index] = std::bit_cast<uint64_t>(std::exchange(first[index].links, {near, far}));
  }
}

// All searches take a step in turn, so that their loads overlap.
void RangeIndex::narrow(std::span<Search> searches) const {
  const Node* const nodes = nodes_.data();
  uint32_t places[kBatchSize];
  uint32_t widths[kBatchSize];
  uint32_t widest = 0;
  for (size_t index = 0; index < searches.size(); ++index) {
    places[index] = searches[index].begin;
    widest = std::max(widest, widths[index] = searches[index].end - places[index]);
  }
  for (; widest > 1; widest -= widest / 2) {
    for (size_t index = 0; index < searches.size(); ++index) {
      const uint32_t half = widths[index] / 2;
      const bool is_early = nodes[places[index] + half].bounds.low <= searches[index].bounds.high;
      places[index] += __builtin_unpredictable(is_early) ? half : 0;
      widths[index] -= half;
    }
  }
  for (size_t index = 0; index < searches.size(); ++index)
    searches[index].end = places[index] + (nodes[places[index]].bounds.low <= searches[index].bounds.high);
}

}  // namespace usql::rt

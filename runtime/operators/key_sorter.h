// Sorts the records of one partition, on one worker, by moving only pointers and eight bytes of each key.
//
// No key is a prefix of another, so two different keys differ before either ends. Words can therefore be loaded
// past the end of a key without masking: those bytes never decide an order.
#pragma once

#include <bit>

#include "runtime/operators/record_list.h"

namespace usql::rt {

using SortedRecords = std::span<const Record* const>;

// Eight bytes as a number that compares as they do.
inline uint64_t ordered_word(const char* bytes) { return std::byteswap(load<uint64_t>(bytes)); }

// The keys agree before `depth`.
inline bool key_less(const Record* left, const Record* right, size_t depth = 0) {
  for (; depth < left->key_size(); depth += 8) {
    const uint64_t left_word = ordered_word(key_of(left) + depth);
    const uint64_t right_word = ordered_word(key_of(right) + depth);
    if (left_word != right_word) return left_word < right_word;
  }
  return false;
}

// Its results last until its next call.
class alignas(64) KeySorter {
 public:
  SortedRecords sort(const LoadedRecords& records);
  // Brings each group together and orders its rows. Groups come in order of their first rows.
  SortedRecords sort_groups(const LoadedRecords& records);

  struct Group {
    const Record* first;
    uint32_t hash;
    uint32_t end;  // In the sorted records.
  };
  std::span<const Group> groups() const { return {groups_.data(), group_count_}; }

 private:
  struct Entry {
    uint64_t word;
    const Record* record;
  };

  // Entries whose keys agree before `depth`, and whose words were loaded there.
  struct Range {
    size_t begin;
    size_t end;
    size_t depth;
  };

  void reserve(uint64_t count);
  void sort_range(Range whole);
  uint64_t find_varying_bits(Range& range);
  void distribute(Range range, uint64_t varying);
  void insertion_sort(Range range);
  uint32_t find_group(const Record* record, size_t slot_mask);
  SortedRecords pointers(size_t count);

  Buffer<Entry> entries_;
  Buffer<Entry> moved_;
  Buffer<uint32_t> digits_;
  Buffer<uint32_t> counts_;
  std::vector<Range> pending_;
  Buffer<Group> groups_;
  size_t group_count_ = 0;
};

}  // namespace usql::rt

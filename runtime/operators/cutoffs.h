// For a sort with a limit: the last row of each group that one worker still wants.
#pragma once

#include "runtime/operators/key_sorter.h"

namespace usql::rt {

class Cutoffs {
 public:
  // Copies the rows, of which no two share a group. `with_ties`, the rows that tie with one are wanted too.
  void assign(SortedRecords rows, bool with_ties);
  // Moves the records that are wanted to the front.
  Block apply(std::span<char> records) const;

 private:
  // The slot that has the row's group, or else a free one.
  size_t slot_of(const Record* row) const;

  Buffer<> copies_;
  std::vector<const Record*> slots_;
};

}  // namespace usql::rt

// A sorted group that is too large for memory: pages in spill files, and the few of them that were used last.
#pragma once

#include <map>

#include "runtime/operators/key_sorter.h"

namespace usql::rt {

class PagedGroup {
 public:
  explicit PagedGroup(uint32_t cursors) : frames_(size_t{cursors} + 1) {}

  // Workers may add rows at once, in any order.
  void add(Worker& worker, uint64_t first_row, SortedRecords rows);
  const KeyedRecord* fetch(uint64_t row);
  void release(Worker& worker);

 private:
  struct Frame {
    uint64_t first_row = 0;
    uint64_t last_use = 0;
    Buffer<> bytes;
    std::vector<const KeyedRecord*> rows;
  };

  Frame& load(uint64_t row);

  std::mutex mutex_;
  std::map<uint64_t, Extent> pages_;  // By first row.
  // The one used longest ago is replaced, so a row outlasts as many other fetches as there are other frames.
  std::vector<Frame> frames_;
  uint64_t clock_ = 0;
};

}  // namespace usql::rt

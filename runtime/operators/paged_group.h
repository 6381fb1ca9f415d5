// A sorted group that is too large for memory: pages in spill files.
#pragma once

#include <map>

#include "runtime/operators/key_sorter.h"

namespace usql::rt {

class PagedGroup {
 public:
  // Workers may add rows at once, in any order.
  void add(Worker& worker, uint64_t first_row, SortedRecords rows);
  // The page that holds this row, after the number of its first.
  const std::pair<const uint64_t, Extent>& page_of(uint64_t row) const { return *std::prev(pages_.upper_bound(row)); }
  void release(Worker& worker);

 private:
  std::mutex mutex_;
  std::map<uint64_t, Extent> pages_;
};

// The few pages that one task has used last.
class PageReader {
 public:
  PageReader(const PagedGroup& group, uint32_t cursors) : group_(group), frames_(size_t{cursors} + 1) {}

  const Record* fetch(uint64_t row);

 private:
  struct Frame {
    uint64_t first_row = 0;
    uint64_t last_use = 0;
    Buffer<> bytes;
    std::vector<const Record*> rows;
  };

  Frame& load(uint64_t row);

  const PagedGroup& group_;
  // The one used longest ago is replaced, so a row outlasts as many other fetches as there are other frames.
  std::vector<Frame> frames_;
  uint64_t clock_ = 0;
};

}  // namespace usql::rt

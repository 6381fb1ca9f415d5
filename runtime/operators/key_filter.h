// Fills a KeyFilter from the rows of a join's build side.
#pragma once

#include <functional>

#include "runtime/operators/record_list.h"

namespace usql::rt {

// A larger filter would miss the cache as often as the join's table does.
inline constexpr uint64_t kMostFilterBits = uint64_t{1} << 25;

// Rows in parts that workers can go through side by side, and more than once.
struct PartedRows {
  uint64_t count;
  size_t parts;
  std::function<void(size_t part, const std::function<void(Block)>& visit)> for_each_block;
};

// Publishes the filter, unless it would be too large. Its bits are in `memory`.
void fill_key_filter(Job& job, const FilteredKey& key, const PartedRows& rows, Buffer<uint8_t>& memory);

}  // namespace usql::rt

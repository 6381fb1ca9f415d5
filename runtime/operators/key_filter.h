// Fills a KeyFilter from the rows of a join's build side.
#pragma once

#include "runtime/operators/record_list.h"

namespace usql::rt {

// A larger filter would miss the cache as often as the join's table does.
inline constexpr uint64_t kMostFilterBits = uint64_t{1} << 25;

// Publishes the filter, unless it would be too large. Its bits are in `memory`.
void fill_key_filter(Job& job, const FilteredKey& key, std::span<const LoadedRecords> parts, Buffer<uint8_t>& memory);

}  // namespace usql::rt

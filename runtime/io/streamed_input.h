// Content whose size is not known beforehand. Its readers make it a block at a time, into a window that slides along
// behind them.
#pragma once

#include <functional>

#include "runtime/io/input.h"

namespace usql::rt {

// Appends the block with this number, and returns whether another follows.
using MakeBlock = std::move_only_function<bool(uint64_t number, std::string& out) const>;

// Each block is made once the one before it is done.
std::unique_ptr<Input> stream_in_order(MakeBlock make);
// There are so many blocks, and several readers may be making one each.
std::unique_ptr<Input> stream_in_parallel(MakeBlock make, uint64_t block_count);

}  // namespace usql::rt

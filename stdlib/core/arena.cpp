// An arena's blocks: a stack of those in use, and a list of released ones that wait to be used again.
#include "stdlib/core/arena.h"

#include <algorithm>
#include <cstring>

#include "stdlib/core/exception.h"

namespace usql {
namespace {

constexpr size_t kFirstBlock = 4096;
constexpr size_t kLargestOrdinaryBlock = size_t{1} << 20;
// .NET's limit on one object is 2 GB of UTF-16; nothing legitimate asks for more than this.
constexpr size_t kLargestAllocation = size_t{1} << 33;

}  // namespace

struct Arena::Block {
  Block* next;
  size_t size;

  char* begin() { return reinterpret_cast<char*>(this + 1); }
  char* end() { return begin() + size; }
};

// The first block is never released, so a row that fits in it stays on the inline paths.
Arena::Arena() { grow(kFirstBlock); }

Arena::~Arena() {
  for (Block* block : {newest_, spare_}) {
    while (block != nullptr) ::operator delete(std::exchange(block, block->next));
  }
}

void Arena::grow(size_t size) {
  if (size > kLargestAllocation) throw_too_large();
  // Spare blocks that are too small go, or rows of rising sizes would hold the sum of them.
  while (spare_ != nullptr && spare_->size < size) {
    bytes_held_ -= spare_->size;
    ::operator delete(std::exchange(spare_, spare_->next));
  }
  Block* block = spare_;
  if (block != nullptr) {
    spare_ = block->next;
  } else {
    size = std::max((size + 7) & ~size_t{7}, std::min(bytes_held_, kLargestOrdinaryBlock));
    block = new (::operator new(sizeof(Block) + size + kPadding)) Block{nullptr, size};
    bytes_held_ += size;
  }
  block->next = std::exchange(newest_, block);
  cursor_ = block->begin();
  limit_ = block->end();
}

void Arena::release_blocks(const char* limit) {
  while (newest_->end() != limit) {
    Block* block = std::exchange(newest_, newest_->next);
    block->next = std::exchange(spare_, block);
  }
  limit_ = newest_->end();
}

char* Arena::reallocate(char* data, size_t size, size_t new_size) {
  const bool is_newest = size != 0 && data + ((size + 7) & ~size_t{7}) == cursor_;
  if (is_newest && new_size <= static_cast<size_t>(limit_ - data)) {
    cursor_ = data;
    return allocate(new_size);
  }
  char* moved = allocate(new_size);
  if (size != 0) std::memcpy(moved, data, size);
  return moved;
}

}  // namespace usql

// Entries are dense and in order of arrival; only the index is rebuilt as the table grows.
#include "runtime/operators/group_table.h"

#include <bit>

#include "runtime/job/errors.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

constexpr size_t kFirstSlots = 1024;
// The limit is checked after this many new groups. A table takes so many under any limit, and so makes progress.
constexpr size_t kGroupsPerCheck = 16;
// Of entries and their keys. The index is sparse, so each group takes about a cache line of it as well.
constexpr size_t kLargestCachedTable = size_t{512} << 10;
// So few entries are large only by being wide, and the processor fetches ahead through those by itself.
constexpr size_t kMostWideGroups = 1024;
constexpr size_t kFirstEntryBytes = size_t{32} << 10;

}  // namespace

GroupTableOwner::GroupTableOwner(GroupTable& table, size_t entry_size, uint64_t byte_limit, size_t sparse_slots)
    : table_(table), entry_size_(entry_size), byte_limit_(byte_limit), sparse_slots_(sparse_slots) {
  table.owner = this;
  table.arena = &arena_.emplace();
  empty_arena_ = arena_->mark();
  table.entries = entries_.reserve(kFirstEntryBytes + entry_size);
  rebuild_index(kFirstSlots);
}

char* GroupTableOwner::insert(uint32_t hash) {
  if (size_ == next_check_ && !make_room()) [[unlikely]]
    return nullptr;
  const size_t offset = kFirstEntry + size_++ * entry_size_;
  char* entry = entries_.data() + offset;
  // What lies past the new entry is free.
  size_t done = 0;
  do {
    std::memset(entry + done, 0, kPadding);
  } while ((done += kPadding) < entry_size_);
  store(entry, hash);
  link(hash, offset);
  return entry;
}

bool GroupTableOwner::make_room() {
  if (is_full_) return false;
  size_t slot_count = table_.slot_mask + 1;
  while (size_ + kGroupsPerCheck > capacity_of(slot_count)) slot_count *= slot_count < sparse_slots_ / 2 ? 4 : 2;
  const size_t used = kFirstEntry + size_ * entry_size_;
  const size_t needed = used + kGroupsPerCheck * entry_size_;
  if (size_ != 0 && !is_unbounded_ && needed + slot_count * sizeof(uint32_t) + arena_->bytes_held() > byte_limit_) {
    refuse_all();
    return false;
  }
  table_.is_large = size_ > kMostWideGroups && used + arena_->bytes_held() > kLargestCachedTable;
  if (table_.is_large != 0 && !is_unbounded_) table_.bypass = 1;
  if (needed > UINT32_MAX) fail("the partial results of an aggregate are too large to merge; try fewer --threads");
  if (needed > entries_.capacity())
    table_.entries =
        entries_.reserve(std::max<uint64_t>(needed, std::min(std::bit_ceil(needed) * 2, byte_limit_)), used);
  if (slot_count != table_.slot_mask + 1) rebuild_index(slot_count);
  next_check_ = size_ + kGroupsPerCheck;
  return true;
}

size_t GroupTableOwner::capacity_of(size_t slot_count) const {
  return slot_count / (slot_count <= sparse_slots_ ? 16 : slot_count <= 4 * sparse_slots_ ? 8 : 4);
}

void GroupTableOwner::rebuild_index(size_t slot_count) {
  table_.slots = slots_.zeroed(slot_count);
  table_.slot_mask = slot_count - 1;
  for (size_t offset = kFirstEntry; offset < kFirstEntry + size_ * entry_size_; offset += entry_size_) {
    link(load<uint32_t>(entries_.data() + offset), offset);
  }
}

void GroupTableOwner::link(uint32_t hash, size_t offset) {
  size_t slot = hash & table_.slot_mask;
  while (slots_[slot] != 0) slot = (slot + 1) & table_.slot_mask;
  slots_[slot] = static_cast<uint32_t>(offset);
}

// The next partition is likely to have as many groups as this one, so the index keeps its size if it was needed.
void GroupTableOwner::clear() {
  const size_t slot_count = table_.slot_mask + 1;
  const bool was_needed = size_ >= capacity_of(slot_count) / 4 && slot_count * sizeof(uint32_t) < byte_limit_ / 2;
  size_ = next_check_ = 0;
  table_.is_large = is_full_ = false;
  rebuild_index(was_needed ? slot_count : kFirstSlots);
  if (arena_->bytes_held() > byte_limit_ / 4) {
    arena_.emplace();
  } else {
    arena_->release(empty_arena_);
  }
  empty_arena_ = arena_->mark();
}

char* usql_group_insert(GroupTable* table, uint32_t hash) { return table->owner->insert(hash); }

}  // namespace usql::rt

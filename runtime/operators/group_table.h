// The memory behind a GroupTable, which generated code probes and this class grows.
#pragma once

#include <optional>

#include "runtime/abi/records.h"
#include "runtime/job/buffer.h"

namespace usql::rt {

class alignas(64) GroupTableOwner {
 public:
  // The index stays very sparse up to `sparse_slots`, so that a probe almost never takes a second step.
  GroupTableOwner(GroupTable& table, size_t entry_size, uint64_t byte_limit, size_t sparse_slots);
  GroupTableOwner(const GroupTableOwner&) = delete;

  char* insert(uint32_t hash);
  // While this is set, the table takes every group, whatever its limit.
  void set_unbounded(bool is_unbounded) { is_unbounded_ = is_unbounded; }
  void refuse_all() { table_.bypass = is_full_ = true; }
  // It may then take groups of which it has refused rows.
  void raise_limit(uint64_t byte_limit) {
    byte_limit_ = byte_limit;
    is_full_ = false;
  }
  void clear();

  uint64_t byte_limit() const { return byte_limit_; }
  size_t size() const { return size_; }
  bool is_full() const { return is_full_; }
  EntryBatch entries(size_t first, size_t most) const {
    return {entries_.data() + kFirstEntry + first * entry_size_, std::min(most, size_ - first)};
  }

 private:
  // An offset of 0 marks a free slot.
  static constexpr size_t kFirstEntry = 64;

  bool make_room();
  size_t capacity_of(size_t slot_count) const;
  void rebuild_index(size_t slot_count);
  void link(uint32_t hash, size_t offset);

  GroupTable& table_;
  const size_t entry_size_;
  uint64_t byte_limit_;
  const size_t sparse_slots_;
  Buffer<uint32_t> slots_;
  Buffer<> entries_;
  std::optional<Arena> arena_;
  Arena::Mark empty_arena_;
  size_t size_ = 0;
  size_t next_check_ = 0;  // The size at which make_room is due.
  bool is_unbounded_ = false;
  bool is_full_ = false;
};

}  // namespace usql::rt

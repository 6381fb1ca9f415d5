// Records at rest: blocks of whole records, each in a chunk of memory or in a spill file.
#pragma once

#include <span>
#include <vector>

#include "runtime/abi/records.h"
#include "runtime/job/job.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

// Whole records, one after another, and then kPadding bytes that can be read.
using Block = std::string_view;

inline const char* key_of(const Record* record) { return reinterpret_cast<const char*>(record + 1); }
inline std::string_view whole_key(const Record* record) { return {key_of(record), record->key_size()}; }
inline std::string_view group_of(const Record* record) { return {key_of(record), record->group_size()}; }

inline Block block_of(const Record* record) { return {reinterpret_cast<const char*>(record), record->size()}; }

inline bool in_same_group(const Record* left, const Record* right) {
  return left->group_size() == right->group_size() && equal_bytes(key_of(left), key_of(right), left->group_size());
}

template <class Visit>
USQL_INLINE inline void for_each_record(Block block, Visit visit) {
  // Each record's place depends on the one before, so the processor cannot run ahead by itself.
  constexpr size_t kLookAhead = 2048;
  constexpr size_t kLine = 64;
  for (size_t at = kLine; at < std::min(block.size(), kLookAhead); at += kLine) __builtin_prefetch(block.data() + at);
  for (const char *at = block.data(), *end = at + block.size(); at != end;) {
    __builtin_prefetch(at + kLookAhead);
    const auto* record = reinterpret_cast<const Record*>(at);
    if (record->is_large()) {
      at += record->size();
      asm("");  // Keeps this a branch: a conditional move would delay every record.
    } else {
      at += record->size();
    }
    visit(record);
  }
}

inline constexpr size_t kBatchSize = 256;
// Work is cut this fine, so that the workers finish together.
inline constexpr uint64_t kTasksPerWorker = 8;

// Calls `visit` with spans of up to kMost records.
template <size_t kMost = kBatchSize, class Visit>
void for_each_batch(Block block, Visit visit) {
  const Record* batch[kMost];
  size_t count = 0;
  for_each_record(block, [&](const Record* record) {
    batch[count++] = record;
    if (count == kMost) visit(std::span<const Record* const>(batch, std::exchange(count, 0)));
  });
  if (count != 0) visit(std::span<const Record* const>(batch, count));
}

struct Extent {
  char* chunk = nullptr;  // Null where the records are in `file`.
  SpillFile* file = nullptr;
  uint64_t offset = 0;
  uint32_t capacity = 0;
  uint32_t size = 0;
  uint32_t count = 0;

  static Extent write(Worker& worker, std::span<const Block> blocks, uint32_t count);

  Block read(Buffer<>& scratch) const;
  void release(Worker& worker) const;
};

// Releasing needs a worker, so it is explicit; a job that fails frees everything at once.
class RecordList {
 public:
  RecordList() = default;
  RecordList(RecordList&& other) noexcept { *this = std::move(other); }
  RecordList& operator=(RecordList&& other) noexcept;

  const std::vector<Extent>& extents() const { return extents_; }
  bool empty() const { return extents_.empty(); }
  uint64_t bytes() const { return bytes_; }
  uint64_t count() const { return count_; }
  uint64_t resident_bytes() const { return resident_bytes_; }
  // What it takes to sort or index all of the records at once.
  uint64_t work_size() const { return bytes_ + count_ * kWorkPerRecord; }

  void add(const Extent& extent);
  void splice(RecordList other);
  // Cuts the list into pieces of about this work size, and leaves it empty.
  std::vector<RecordList> cut(uint64_t piece_size);
  // Likewise, into tasks for all workers.
  std::vector<RecordList> cut_into_tasks(const Job& job);

  void spill(Worker& worker);
  void release(Worker& worker);

  // Visits each block and releases it.
  template <class Visit>
  void drain(Worker& worker, Buffer<>& scratch, Visit visit) {
    for (const RecordList taken = std::move(*this); const Extent& extent : taken.extents_) {
      worker.job->check_cancelled(worker);
      visit(extent.read(scratch));
      extent.release(worker);
    }
  }

 private:
  static constexpr uint64_t kWorkPerRecord = 48;

  std::vector<Extent> extents_;
  uint64_t bytes_ = 0;
  uint64_t count_ = 0;
  uint64_t resident_bytes_ = 0;
};

// A list that is wholly in memory. Chunks stay where they are, and the rest is read into a buffer that is reused.
class LoadedRecords {
 public:
  void load(RecordList list);
  void release(Worker& worker);

  std::span<const Block> blocks() const { return blocks_; }
  uint64_t count() const { return list_.count(); }

 private:
  RecordList list_;
  Buffer<> buffer_;
  std::vector<Block> blocks_;
};

// About `wanted` keys, or their group parts, in order: a sample that is even over the bytes of the list.
std::vector<std::string> sample_keys(const RecordList& list, size_t wanted, bool groups_only, const Memory& memory);

}  // namespace usql::rt

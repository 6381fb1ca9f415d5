// Moving lists of records between memory and disk.
#include "runtime/operators/record_list.h"

namespace usql::rt {
namespace {

// Chunks are joined on their way to disk, so that they come back in few reads that still fit in cache.
constexpr size_t kLargestSpilledExtent = size_t{256} << 10;
constexpr uint64_t kLargestTask = uint64_t{1} << 20;
// A sample takes several keys from each extent that it has to read.
constexpr size_t kKeysPerVisit = 8;

}  // namespace

Extent Extent::write(Worker& worker, std::span<const Block> blocks, uint32_t count) {
  Memory& memory = worker.job->memory();
  Extent extent{.file = &memory.spill_file(worker.index), .count = count};
  extent.offset = extent.file->append(memory.temp_dir(), blocks);
  for (const Block block : blocks) extent.size += static_cast<uint32_t>(block.size());
  return extent;
}

Block Extent::read(Buffer<>& scratch) const {
  if (chunk != nullptr) return {chunk, size};
  file->read(offset, scratch.reserve(size), size);
  return {scratch.data(), size};
}

void Extent::release(Worker& worker) const {
  chunk != nullptr ? worker.job->memory().release(worker.index, chunk, capacity) : file->drop(size);
}

RecordList& RecordList::operator=(RecordList&& other) noexcept {
  extents_ = std::exchange(other.extents_, {});
  bytes_ = std::exchange(other.bytes_, 0);
  count_ = std::exchange(other.count_, 0);
  resident_bytes_ = std::exchange(other.resident_bytes_, 0);
  return *this;
}

void RecordList::add(const Extent& extent) {
  extents_.push_back(extent);
  bytes_ += extent.size;
  count_ += extent.count;
  resident_bytes_ += extent.capacity;
}

void RecordList::splice(RecordList other) {
  if (empty()) {
    *this = std::move(other);
    return;
  }
  for (const Extent& extent : other.extents_) add(extent);
}

std::vector<RecordList> RecordList::cut(uint64_t piece_size) {
  std::vector<RecordList> pieces;
  for (const RecordList whole = std::move(*this); const Extent& extent : whole.extents_) {
    if (pieces.empty() || pieces.back().work_size() >= piece_size) pieces.emplace_back();
    pieces.back().add(extent);
  }
  return pieces;
}

std::vector<RecordList> RecordList::cut_into_tasks(const Job& job) {
  return cut(std::min(kLargestTask, work_size() / (kTasksPerWorker * job.worker_count())));
}

void RecordList::spill(Worker& worker) {
  if (resident_bytes_ == 0) return;
  const RecordList before = std::move(*this);
  RecordList joined;
  const auto write_joined = [&] {
    if (joined.empty()) return;
    std::vector<Block> blocks;
    for (const Extent& extent : joined.extents_) blocks.emplace_back(extent.chunk, extent.size);
    add(Extent::write(worker, blocks, static_cast<uint32_t>(joined.count_)));
    joined.release(worker);
  };
  for (const Extent& extent : before.extents_) {
    if (extent.chunk == nullptr || joined.bytes_ + extent.size > kLargestSpilledExtent) write_joined();
    (extent.chunk == nullptr ? *this : joined).add(extent);
  }
  write_joined();
}

void RecordList::release(Worker& worker) {
  for (const RecordList taken = std::move(*this); const Extent& extent : taken.extents_) extent.release(worker);
}

void LoadedRecords::load(RecordList list) {
  list_ = std::move(list);
  size_t on_disk = 0;
  for (const Extent& extent : list_.extents()) on_disk += extent.chunk == nullptr ? extent.size : 0;
  char* to = on_disk == 0 ? nullptr : buffer_.reserve(on_disk);
  blocks_.clear();
  for (const Extent& extent : list_.extents()) {
    blocks_.emplace_back(extent.chunk != nullptr ? extent.chunk : to, extent.size);
    if (extent.chunk != nullptr) continue;
    extent.file->read(extent.offset, to, extent.size);
    to += extent.size;
  }
}

void LoadedRecords::release(Worker& worker) {
  list_.release(worker);
  blocks_.clear();
}

std::vector<std::string> sample_keys(const RecordList& list, size_t wanted, bool groups_only, const Memory& memory) {
  const uint64_t affordable = memory.work_limit() / (list.bytes() / list.count());
  const uint64_t visits = std::max<uint64_t>(std::min<uint64_t>(wanted, affordable) / kKeysPerVisit, 2);
  const uint64_t stride = list.bytes() / visits + 1;
  std::vector<std::string> keys;
  Buffer<> scratch;
  uint64_t passed = stride / 2;
  for (const Extent& extent : list.extents()) {
    const uint64_t visits_here = (passed + extent.size) / stride - passed / stride;
    passed += extent.size;
    if (visits_here == 0) continue;
    const uint64_t step = extent.size / (visits_here * kKeysPerVisit) + 1;
    uint64_t at = step / 2;
    for_each_record(extent.read(scratch), [&](const Record* record) {
      if ((at += record->size()) < step) return;
      at %= step;
      keys.emplace_back(groups_only ? group_of(record) : whole_key(record));
    });
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace usql::rt

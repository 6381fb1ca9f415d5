// Open chunks, spilling, and the rules that choose partitions by hash.
#include "runtime/operators/partitions.h"

#include <bit>

#include "stdlib/core/hash.h"

namespace usql::rt {
namespace {

// Spilling less than this for each partition would mean very many small reads later.
constexpr uint64_t kLeastSpillPerPartition = 4096;
constexpr uint64_t kPartitionWorkSize = uint64_t{512} << 10;
constexpr uint64_t kLargestStaged = uint64_t{256} << 10;

}  // namespace

Partitions::Partitions(Job& job, size_t count) : job_(job), lanes_(job.worker_count()), sealed_(count) {
  job.memory().enrol(*this);
}

Partitions::~Partitions() { job_.memory().withdraw(*this); }

Partitions::Lane& Partitions::lane_of(Worker& worker) {
  Lane& lane = lanes_[worker.index];
  if (lane.tails.empty()) {
    lane.tails.resize(size());
    lane.open.resize(size());
    lane.lists.resize(size());
  }
  return lane;
}

void Partitions::open_chunk(Worker& worker, size_t partition, size_t record_size) {
  Lane& lane = lanes_[worker.index];
  close_chunk(lane, partition);
  const auto capacity = static_cast<uint32_t>(std::max(Memory::kChunkSize, record_size + kPadding));
  char* chunk = job_.memory().allocate(worker.index, capacity, Memory::batch_of(partition, size()));
  lane.open[partition] = {.chunk = chunk, .capacity = capacity};
  lane.tails[partition] = {chunk, static_cast<uint32_t>(capacity - kPadding), 0};
}

RecordList& Partitions::close_chunk(Lane& lane, size_t partition) {
  const Tail tail = std::exchange(lane.tails[partition], {});
  Extent extent = std::exchange(lane.open[partition], {});
  extent.size = static_cast<uint32_t>(tail.cursor - extent.chunk);
  extent.count = tail.count;
  if (extent.chunk != nullptr) lane.lists[partition].add(extent);
  return lane.lists[partition];
}

void Partitions::spill_if_short(Worker& worker, size_t added) {
  Lane& lane = lanes_[worker.index];
  lane.unspilled_bytes += added;
  const Memory& memory = job_.memory();
  if (memory.is_short() && lane.unspilled_bytes >= std::min(size() * kLeastSpillPerPartition, memory.sink_limit())) {
    spill(lane, worker);
  }
}

void Partitions::spill(Lane& lane, Worker& worker) {
  for (size_t partition = 0; partition < lane.lists.size(); ++partition) close_chunk(lane, partition).spill(worker);
  lane.unspilled_bytes = 0;
}

RecordList Partitions::take_own(Worker& worker, size_t partition) {
  return std::move(close_chunk(lane_of(worker), partition));
}

void Partitions::seal() {
  for (Lane& lane : lanes_) {
    for (size_t partition = 0; partition < lane.lists.size(); ++partition) {
      sealed_[partition].splice(std::move(close_chunk(lane, partition)));
    }
    lane = {};
  }
}

uint64_t Partitions::work_size() const {
  uint64_t total = 0;
  for (const RecordList& list : sealed_) total += list.work_size();
  return total;
}

uint64_t Partitions::resident_bytes() const {
  uint64_t total = 0;
  for (const RecordList& list : sealed_) total += list.resident_bytes();
  for (const Lane& lane : lanes_) {
    for (const RecordList& list : lane.lists) total += list.resident_bytes();
    for (const Extent& extent : lane.open) total += extent.capacity;
  }
  return total;
}

void Partitions::spill_all() {
  job_.run_tasks(lanes_.size(), [this](Worker& worker, uint64_t task) {
    spill(lanes_[task], worker);
    for (size_t partition = task; partition < size(); partition += lanes_.size()) sealed_[partition].spill(worker);
  });
}

Partitioner by_hash(int bits, int used_bits) {
  const int skipped = std::min(used_bits, 32);
  return partition_by(size_t{1} << bits, [=](const Record* record) {
    return uint64_t{static_cast<uint32_t>(uint64_t{record->hash} << skipped)} >> (32 - bits);
  });
}

Partitioner by_group(int bits, uint64_t round) {
  return partition_by(size_t{1} << bits, [=](const Record* record) {
    uint64_t hash = round;
    for (size_t at = 0; at < record->group_size(); at += 8) {
      const size_t excess = 8 - std::min<size_t>(record->group_size() - at, 8);
      hash = combine_hashes(hash, load<uint64_t>(key_of(record) + at) << 8 * excess);
    }
    return hash >> 32 >> (32 - bits);
  });
}

int bits_to_split(const Memory& memory, uint64_t work_size) {
  const uint64_t target = std::min(kPartitionWorkSize, memory.work_limit() / 2 + 1);
  return std::clamp(static_cast<int>(std::bit_width(work_size / target)), 1, memory.partition_bits());
}

void scatter_all(Job& job, RecordList list, const Partitioner& partitioner, Partitions& to) {
  std::vector<RecordList> pieces = list.cut_into_tasks(job);
  std::vector<Buffer<>> scratch(job.worker_count());
  job.run_tasks(pieces.size(), [&](Worker& worker, uint64_t task) {
    pieces[task].drain(worker, scratch[worker.index], [&](Block block) { partitioner.scatter(to, worker, block); });
  });
  to.seal();
}

std::unique_ptr<Partitions> split(Job& job, Partitions& from, size_t partition, const Partitioner& partitioner) {
  // Records that are in memory make their own room as they move.
  if (from[partition].resident_bytes() < from[partition].bytes()) job.memory().make_room();
  auto parts = std::make_unique<Partitions>(job, partitioner.count);
  scatter_all(job, from.take(partition), partitioner, *parts);
  return parts;
}

void RecordStore::add(Worker& worker, Block block) {
  if (is_spread()) return partitioner_.scatter(*spread_, worker, block);
  staged_.scatter(worker, block, [](const Record*) { return size_t{0}; });
  lanes_[worker.index].staged_bytes += block.size();
}

void RecordStore::add_by_hash(Worker& worker, Block block, bool is_patient) {
  const Memory& memory = job_.memory();
  const uint64_t limit = std::min(is_patient ? UINT64_MAX : kLargestStaged, memory.sink_limit() / 2);
  if (!is_spread() && staged_bytes(worker) + block.size() > limit) spread(by_hash(memory.partition_bits()));
  add(worker, block);
}

void RecordStore::spread_if_large() {
  if (std::ranges::max(lanes_, {}, &Lane::staged_bytes).staged_bytes > kLargestStaged)
    spread(by_hash(job_.memory().partition_bits()));
}

RecordList RecordStore::take_staged(Worker& worker) {
  lanes_[worker.index].staged_bytes = 0;
  return staged_.take_own(worker, 0);
}

void RecordStore::spread(Partitioner partitioner) {
  const std::lock_guard lock(mutex_);
  if (is_spread()) return;
  partitioner_ = std::move(partitioner);
  spread_.emplace(job_, partitioner_.count);
  is_spread_.store(true, std::memory_order_release);
}

void RecordStore::adopt(Partitions& sent) {
  if (sent.work_size() == 0) return;
  if (sent.size() != 1) spread({sent.size(), nullptr});
  lanes_.front().staged_bytes += sent.size() == 1 ? sent[0].bytes() : 0;
  for (size_t partition = 0; partition < sent.size(); ++partition)
    (is_spread() ? *spread_ : staged_).put(partition, sent.take(partition));
}

std::optional<int> RecordStore::hash_bits() const {
  return is_spread() ? std::optional(std::countr_zero(partitioner_.count)) : std::nullopt;
}

bool RecordStore::empty() const {
  return !is_spread() && std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.staged_bytes == 0; });
}

Partitions& RecordStore::finish() {
  staged_.seal();
  if (!is_spread()) return staged_;
  scatter_all(job_, staged_.take(0), partitioner_, *spread_);
  return *spread_;
}

}  // namespace usql::rt

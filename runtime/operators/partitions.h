// The one way in which aggregates, sorts and joins hold more rows than fit in cache, or in memory.
//
// Each worker scatters records into its own open chunk for each partition, with no locks. When the job's storage
// runs short, a worker sends all that it holds to its spill file. Once sealed, a partition is one RecordList, which
// one worker can finish alone; if it is too large for that, it is split again.
#pragma once

#include <functional>

#include "runtime/operators/record_list.h"

namespace usql::rt {

class Partitions final : private Spillable {
 public:
  Partitions(Job& job, size_t count);
  Partitions(const Partitions&) = delete;
  ~Partitions();

  size_t size() const { return sealed_.size(); }

  template <class Choose>
  void scatter(Worker& worker, Block block, const Choose& choose) {
    Lane& lane = lane_of(worker);
    Tail* const tails = lane.tails.data();
    for_each_record(block, [&](const Record* record) {
      const Block bytes = block_of(record);
      const size_t partition = choose(record);
      Tail& tail = tails[partition];
      if (bytes.size() > tail.room) [[unlikely]]
        open_chunk(worker, partition, bytes.size());
      char* to = tail.cursor;
      tail = {to + bytes.size(), tail.room - static_cast<uint32_t>(bytes.size()), tail.count + 1};
      // There are more open chunks than the processor can follow.
      __builtin_prefetch(to + 4 * kPadding);
      size_t done = 0;
      do {
        std::memcpy(to + done, bytes.data() + done, kPadding);
      } while ((done += kPadding) < bytes.size());
    });
    spill_if_short(worker, block.size());
  }

  // What one worker has added to a partition, which starts again empty.
  RecordList take_own(Worker& worker, size_t partition);

  // Joins the workers' parts. No task may be running.
  void seal();
  const RecordList& operator[](size_t partition) const { return sealed_[partition]; }
  RecordList take(size_t partition) { return std::move(sealed_[partition]); }
  std::vector<RecordList> take_all() { return std::exchange(sealed_, std::vector<RecordList>(size())); }
  void put(size_t partition, RecordList list) { sealed_[partition].splice(std::move(list)); }
  uint64_t work_size() const;

 private:
  struct Tail {
    char* cursor = nullptr;
    uint32_t room = 0;
    uint32_t count = 0;
  };

  struct alignas(64) Lane {
    std::vector<Tail> tails;
    std::vector<Extent> open;
    std::vector<RecordList> lists;
    uint64_t unspilled_bytes = 0;
  };

  Lane& lane_of(Worker& worker);
  void open_chunk(Worker& worker, size_t partition, size_t record_size);
  static RecordList& close_chunk(Lane& lane, size_t partition);
  void spill_if_short(Worker& worker, size_t added);
  static void spill(Lane& lane, Worker& worker);

  uint64_t resident_bytes() const override;
  void spill_all() override;

  Job& job_;
  std::vector<Lane> lanes_;
  std::vector<RecordList> sealed_;
};

// A rule that says which of `count` partitions each record goes to.
struct Partitioner {
  size_t count;
  std::function<void(Partitions& to, Worker& worker, Block block)> scatter;
};

template <class Choose>
Partitioner partition_by(size_t count, Choose choose) {
  return {count, [choose = std::move(choose)](Partitions& to, Worker& worker, Block block) {
            to.scatter(worker, block, choose);
          }};
}

// By `bits` bits of Record::hash, after its top `used_bits`.
Partitioner by_hash(int bits, int used_bits = 0);
// By a hash of the group's bytes that is new for each `round`, so that groups part even if their Record::hash is one.
Partitioner by_group(int bits, uint64_t round);

// The bits that cut this much work into partitions that fit in cache.
int bits_to_split(const Memory& memory, uint64_t work_size);

// Scatters a list on all workers, and seals the result.
void scatter_all(Job& job, RecordList list, const Partitioner& partitioner, Partitions& to);
std::unique_ptr<Partitions> split(Job& job, Partitions& from, size_t partition, const Partitioner& partitioner);

// The input of a stage. It is one list while it is small, since a partition costs a page even for one record.
class RecordStore {
 public:
  explicit RecordStore(Job& job) : job_(job), staged_(job, 1), lanes_(job.worker_count()) {}

  void add(Worker& worker, Block block);
  // Also starts to spread by hash when that is due: late, if the rows may well be wanted as one list.
  void add_by_hash(Worker& worker, Block block, bool is_patient = false);
  // Starts now, if it would have but for that patience. No task may be running.
  void spread_if_large();

  bool is_spread() const { return is_spread_.load(std::memory_order_acquire); }
  uint64_t staged_bytes(const Worker& worker) const { return lanes_[worker.index].staged_bytes; }
  RecordList take_staged(Worker& worker);
  // Only the first call counts.
  void spread(Partitioner partitioner);

  // These may be called only while no task runs.
  // Nothing may be added, before or after.
  void adopt(Partitions& sent);
  // Of the hash that it is spread by, if it is.
  std::optional<int> hash_bits() const;
  bool empty() const;
  Partitions& finish();

 private:
  struct alignas(64) Lane {
    uint64_t staged_bytes = 0;
  };

  Job& job_;
  Partitions staged_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::atomic<bool> is_spread_ = false;
  Partitioner partitioner_;
  std::optional<Partitions> spread_;
};

}  // namespace usql::rt

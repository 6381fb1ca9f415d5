// The job's memory budget, the chunks in which records wait, and the files that take them when it runs short.
//
// The budget has three parts. Storage is the chunks, and whatever a stage pins for a whole phase. Each worker has
// room to work on one partition. The rest covers the buffers of inputs and outputs, and the program itself.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/io/growing_file.h"
#include "runtime/job/buffer.h"

namespace usql::rt {

// One worker appends to it, and any may read. It has no name, so it vanishes however the job ends.
class SpillFile {
 public:
  SpillFile() = default;
  // One that another task of a cluster has written.
  explicit SpillFile(File file) : file_(std::move(file)) {}

  // Returns the offset at which the pieces now lie, one after another.
  uint64_t append(const std::string& folder, std::span<const std::string_view> pieces);
  void read(uint64_t offset, char* to, size_t size) const { file_.file().read_exactly(offset, to, size); }
  // Once all that it holds is dropped, the file is written from its start again.
  void drop(uint64_t size) { live_ -= size; }
  uint64_t written_bytes() const { return written_; }

 private:
  GrowingFile file_;
  uint64_t written_ = 0;
  std::atomic<uint64_t> live_ = 0;
};

// Records that can be sent to disk while no task runs.
class Spillable {
 public:
  virtual uint64_t resident_bytes() const = 0;
  virtual void spill_all() = 0;

 protected:
  ~Spillable() = default;
};

class Memory {
 public:
  // Not a power of two, so that chunks which fill at the same pace do not meet in one cache set.
  static constexpr size_t kChunkSize = 255 * 64;

  Memory(uint64_t budget, size_t workers, std::string temp_dir);
  Memory(const Memory&) = delete;
  ~Memory();

  // How many sinks can be fed at once.
  void share_among(size_t sinks) { sharers_ = sinks; }

  uint64_t storage_limit() const { return budget_ / 8 * 5; }
  uint64_t work_limit() const { return budget_ / 4 / lanes_.size(); }
  // One sink's part of a worker's room, while it is being fed.
  uint64_t sink_limit() const { return work_limit() / sharers_; }
  // What one output may hold in one kind of buffer, and a worker's part of that.
  uint64_t output_limit() const { return budget_ / 32; }
  uint64_t own_output_limit() const { return output_limit() / lanes_.size(); }
  // The base-2 logarithm of how many partitions a sink can afford to keep open.
  int partition_bits() const;
  bool is_short() const { return used_.load(std::memory_order_relaxed) > storage_limit(); }

  // `size` is kChunkSize, or more for one large record. What is never released is freed with the job.
  // Once a worker holds much, only chunks of one `batch` share a region, since those will be released together.
  static constexpr size_t kBatches = 8;
  static size_t batch_of(size_t partition, size_t count) { return partition * kBatches / count; }
  static size_t first_of_batch(size_t batch, size_t count) { return (batch * count + kBatches - 1) / kBatches; }
  char* allocate(size_t worker, size_t size, size_t batch);
  void release(size_t worker, char* chunk, size_t size);

  // Chunks are cut from regions, each of kHugePage bytes.
  std::span<char* const> regions() const { return regions_; }
  // Those with no chunk in use, if there may be many. They are not used again. No task may be running.
  std::vector<char*> take_idle_regions();

  // Pinned bytes cannot be spilled, so they may take only half of the storage.
  bool try_pin(uint64_t size);
  void unpin(uint64_t size) { pinned_ -= size; }
  // Counts memory that is not chunks as storage; a negative size gives it back.
  void charge(int64_t size) { used_ += static_cast<uint64_t>(size); }

  SpillFile& spill_file(size_t worker) { return lanes_[worker].file; }
  const std::string& temp_dir() const { return temp_dir_; }

  void enrol(Spillable& records);
  void withdraw(Spillable& records);
  // Spills the largest holders until a quarter of the storage is free. No task may be running.
  void make_room();

 private:
  // The unused end of a mapping, or of a region.
  struct Fresh {
    char* next = nullptr;
    char* end = nullptr;
  };

  struct alignas(64) Lane {
    size_t region_count = 0;
    std::vector<char*> free;
    Fresh fresh[kBatches];
    SpillFile file;
  };

  bool take_freed(Lane& lane);
  Fresh new_region(Lane& lane);

  uint64_t budget_;
  std::string temp_dir_;
  size_t sharers_ = 1;
  uint64_t pinned_ = 0;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::vector<char*> free_;
  size_t scattered_ = 0;  // How many of those were last found in regions that are in use.
  std::vector<void*> mappings_;
  std::unordered_map<char*, Buffer<>> large_chunks_;
  Fresh fresh_[2];  // For small pages, and for huge ones.
  std::vector<char*> regions_;
  std::vector<Spillable*> holders_;
  alignas(64) std::atomic<uint64_t> used_ = 0;
};

}  // namespace usql::rt

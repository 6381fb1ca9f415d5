// Chunks are cut from large mappings and seldom given back before the job ends, because a page fault costs more than
// filling the page does.
#include "runtime/job/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/job/errors.h"
#include "runtime/job/huge_pages.h"

namespace usql::rt {
namespace {

constexpr size_t kMappingSize = size_t{64} << 20;
// A region goes to one worker, so that only that one faults it in.
constexpr size_t kChunksPerRegion = kHugePage / Memory::kChunkSize;
constexpr size_t kFirstChunks = 24;
constexpr size_t kMostOwnChunks = 8 * kChunksPerRegion;
// A worker with fewer would waste too much of a region for each batch.
constexpr size_t kManyRegions = 8 * Memory::kBatches;
constexpr uint64_t kSmallestHeapStep = uint64_t{128} << 10;
constexpr uint64_t kLargestHeapStep = uint64_t{32} << 20;
constexpr int kMostPartitionBits = 8;

[[noreturn]] void fail_to_spill(const std::string& folder) {
  const char* cause = std::strerror(errno);
  throw JobError(concat(printable(folder), ": error: cannot write the rows that do not fit in memory: ", cause,
                        "; choose another --temp-dir or a larger --memory"));
}

File open_unnamed(const std::string& folder) {
  File file = File::try_open(folder, O_TMPFILE | O_RDWR, 0600);
  if (file.is_open()) return file;
  // Some network file systems have no unnamed files.
  std::string name = folder + "/.usql-spill-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_spill(folder);
  unlink(name.c_str());
  return {descriptor, folder};
}

}  // namespace

uint64_t SpillFile::append(const std::string& folder, std::span<const std::string_view> pieces) {
  if (!file_.file().is_open()) file_ = GrowingFile(open_unnamed(folder));
  if (live_ == 0) file_.rewind();
  uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  const uint64_t offset = file_.extend(size);
  if (!file_.file().try_write_at(offset, pieces)) fail_to_spill(folder);
  live_ += size;
  written_ += size;
  return offset;
}

Memory::Memory(uint64_t budget, size_t workers, std::string temp_dir)
    : budget_(budget), temp_dir_(std::move(temp_dir)), lanes_(workers) {
  // Each change of a mapping stops all threads' page faults, so the heap changes seldom, and keeps what is freed.
  const int step = static_cast<int>(std::clamp(work_limit() / 32, kSmallestHeapStep, kLargestHeapStep));
  for (const int setting : {M_TOP_PAD, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) mallopt(setting, step);
}

Memory::~Memory() {
  for (void* mapping : mappings_) munmap(mapping, kMappingSize + kHugePage);
}

int Memory::partition_bits() const {
  // Each open partition holds a chunk that is half empty, and those may take a quarter of the storage.
  const uint64_t affordable = storage_limit() / 4 / kChunkSize / lanes_.size() / sharers_;
  return std::clamp(static_cast<int>(std::bit_width(affordable)) - 1, 3, kMostPartitionBits);
}

char* Memory::allocate(size_t worker, size_t size, size_t batch) {
  used_.fetch_add(size, std::memory_order_relaxed);
  if (size != kChunkSize) {
    Buffer<> large;
    char* chunk = large.reserve(size);
    const std::lock_guard lock(mutex_);
    large_chunks_[chunk] = std::move(large);
    return chunk;
  }
  Lane& lane = lanes_[worker];
  Fresh& fresh = lane.fresh[lane.region_count < kManyRegions ? 0 : batch];
  if (lane.free.empty() && fresh.next == fresh.end && !take_freed(lane)) fresh = new_region(lane);
  if (lane.free.empty()) return std::exchange(fresh.next, fresh.next + kChunkSize);
  char* chunk = lane.free.back();
  lane.free.pop_back();
  return chunk;
}

bool Memory::take_freed(Lane& lane) {
  const std::lock_guard lock(mutex_);
  const size_t kept = free_.size() - std::min(free_.size(), kChunksPerRegion / 4);
  lane.free.assign(free_.begin() + static_cast<ptrdiff_t>(kept), free_.end());
  free_.resize(kept);
  return !lane.free.empty();
}

Memory::Fresh Memory::new_region(Lane& lane) {
  std::unique_lock lock(mutex_);
  HugePageTrials& trials = HugePageTrials::of_this_thread();
  // A small job needs few chunks, and should not wait for a huge page.
  const bool is_first = lane.region_count++ == 0;
  const bool is_huge = !is_first && trials.is_due();
  Fresh& fresh = fresh_[is_huge ? 1 : 0];
  if (fresh.next == fresh.end) {
    void* mapping = mmap(nullptr, kMappingSize + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    mappings_.push_back(mapping);
    fresh = {first_huge_page(mapping), first_huge_page(mapping) + kMappingSize};
    // Once for many regions, since this waits for every other thread's page faults.
    if (is_huge) madvise(fresh.next, kMappingSize, MADV_HUGEPAGE);
  }
  char* const region = std::exchange(fresh.next, fresh.next + kHugePage);
  regions_.push_back(region);
  lock.unlock();
  if (is_huge) {
    trials.time([region] { return populate(region); });
  } else if (!is_first) {
    populate(region);
  }
  return {region, region + (is_first ? kFirstChunks : kChunksPerRegion) * kChunkSize};
}

void Memory::release(size_t worker, char* chunk, size_t size) {
  used_.fetch_sub(size, std::memory_order_relaxed);
  if (size != kChunkSize) {
    const std::lock_guard lock(mutex_);
    large_chunks_.erase(chunk);
    return;
  }
  std::vector<char*>& own = lanes_[worker].free;
  own.push_back(chunk);
  // A chunk that another worker takes over is slow to write, while this one's cache still has it.
  const size_t most = std::clamp<size_t>(work_limit() / 8 / kChunkSize, kChunksPerRegion, kMostOwnChunks);
  if (own.size() <= most) return;
  // The chunks released longest ago are the least likely to be in this worker's cache.
  const auto kept = own.begin() + kChunksPerRegion / 2;
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), own.begin(), kept);
  own.erase(own.begin(), kept);
}

std::vector<char*> Memory::take_idle_regions() {
  std::vector<char*> idle;
  if (free_.size() < scattered_ + kManyRegions * kChunksPerRegion) return idle;
  std::vector<char*> chunks = std::exchange(free_, {});
  for (Lane& lane : lanes_) chunks.append_range(std::exchange(lane.free, {}));
  std::ranges::sort(chunks);
  for (char* chunk : chunks) {
    free_.push_back(chunk);
    if (free_.size() < kChunksPerRegion) continue;
    const auto first = free_.end() - kChunksPerRegion;
    if (*first != first_huge_page(*first) || chunk != *first + (kChunksPerRegion - 1) * kChunkSize) continue;
    idle.push_back(*first);
    free_.erase(first, free_.end());
  }
  scattered_ = free_.size();
  return idle;
}

bool Memory::try_pin(uint64_t size) {
  if (pinned_ + size > storage_limit() / 2) return false;
  pinned_ += size;
  return true;
}

void Memory::enrol(Spillable& records) {
  const std::lock_guard lock(mutex_);
  holders_.push_back(&records);
}

void Memory::withdraw(Spillable& records) {
  const std::lock_guard lock(mutex_);
  std::erase(holders_, &records);
}

void Memory::make_room() {
  while (used_ > storage_limit() / 4 * 3) {
    const auto largest = std::ranges::max_element(holders_, {}, &Spillable::resident_bytes);
    if (largest == holders_.end() || (*largest)->resident_bytes() == 0) return;
    (*largest)->spill_all();
  }
}

}  // namespace usql::rt

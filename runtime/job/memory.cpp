// Chunks are cut from large mappings and never given back before the job ends, because a page fault costs more
// than filling the page does.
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
// A worker takes and returns this many chunks at a time: a huge page's worth, so that only one worker faults it in.
constexpr size_t kChunksPerRefill = kHugePage / Memory::kChunkSize;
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

char* Memory::allocate(size_t worker, size_t size) {
  used_.fetch_add(size, std::memory_order_relaxed);
  if (size != kChunkSize) {
    Buffer<> large;
    char* chunk = large.reserve(size);
    const std::lock_guard lock(mutex_);
    large_chunks_[chunk] = std::move(large);
    return chunk;
  }
  Lane& lane = lanes_[worker];
  if (lane.free.empty()) refill(lane);
  char* chunk = lane.free.back();
  lane.free.pop_back();
  return chunk;
}

void Memory::refill(Lane& lane) {
  std::unique_lock lock(mutex_);
  if (!free_.empty()) {
    const size_t kept = free_.size() - std::min(free_.size(), kChunksPerRefill / 4);
    lane.free.assign(free_.begin() + static_cast<ptrdiff_t>(kept), free_.end());
    return free_.resize(kept);
  }
  HugePageTrials& trials = HugePageTrials::of_this_thread();
  // A small job touches little of its first region, and should not wait for all of it.
  const bool is_first = !std::exchange(lane.has_region, true);
  const bool is_huge = trials.is_due();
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
  for (size_t index = kChunksPerRefill; index-- != 0;) lane.free.push_back(region + index * kChunkSize);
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
  if (own.size() <= kChunksPerRefill) return;
  // The chunks released longest ago are the least likely to be in this worker's cache.
  const auto kept = own.begin() + kChunksPerRefill / 2;
  const std::lock_guard lock(mutex_);
  free_.insert(free_.end(), own.begin(), kept);
  own.erase(own.begin(), kept);
}

void Memory::discard(size_t region) const { madvise(regions_[region], kHugePage, MADV_DONTNEED); }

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

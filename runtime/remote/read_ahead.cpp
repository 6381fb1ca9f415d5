// Fetches a scan's objects in blocks of megabytes, several at once and ahead of the workers, within a fixed budget.
//
// The first read of a block asks for those that follow it, through the end of its object and on into the next ones.
// A block can be read while it fills. Half of the budget holds blocks that no one has read yet; the other half holds
// those read most recently, since workers share a block and morsels overlap. A block that is wanted after it was
// dropped is fetched again, so the order of reads affects only the speed.
#include <bit>
#include <list>
#include <unordered_map>

#include "runtime/io/input.h"
#include "runtime/job/buffer.h"
#include "runtime/job/errors.h"
#include "runtime/job/options.h"
#include "runtime/remote/crew.h"
#include "runtime/remote/service.h"
#include "runtime/remote/transfers.h"

namespace usql::rt::remote {
namespace {

constexpr uint64_t kMegabyte = uint64_t{1} << 20;
// Amazon advises ranges of 8 to 16 MB. Smaller ones are powers of two, so that none spans two of a server's chunks.
constexpr uint64_t kLargestBlock = 8 * kMegabyte;
// Where only some columns are read, a large block would hold mostly others.
constexpr uint64_t kLargestScatteredBlock = kMegabyte;
// Small objects are bound by latency, so many are under way at once.
constexpr size_t kMostBlocksAhead = 64;
constexpr size_t kLeastConnections = 16;
// A waiting reader is woken after each such stretch, while it is still in cache.
constexpr size_t kAnnouncedStep = size_t{512} << 10;

struct Block {
  size_t object;
  uint64_t number;
  size_t size;
  Buffer<> bytes;
  size_t filled = 0;
  std::exception_ptr error;
  bool is_started = false;
  bool is_fetched = false;
  size_t readers = 0;
  std::condition_variable grew;
  // Its place among the used blocks, once it is one.
  std::optional<std::list<Block*>::iterator> use;
};

struct Entry {
  Service* service;
  StoredObject object;
  std::unordered_map<uint64_t, std::shared_ptr<Block>> blocks;
  std::vector<bool> was_requested;
  size_t inputs = 0;
};

class ReadAhead final : public StoreScan, public std::enable_shared_from_this<ReadAhead> {
 public:
  explicit ReadAhead(const JobOptions& options)
      : half_(std::min<uint64_t>(options.memory / 16, std::max<uint64_t>(options.threads, 4) * 2 * kLargestBlock)),
        block_size_(std::clamp(std::bit_floor(half_ / (options.threads + 1)), kMegabyte, kLargestBlock)),
        least_kept_(options.threads + 1),
        crew_(std::max(kLeastConnections, 2 * options.threads)) {}
  ~ReadAhead() override { is_cancelled_ = true; }

  size_t add(Store& store, StoredObject object) override {
    entries_.push_back({&static_cast<Service&>(store), std::move(object)});
    return entries_.size() - 1;
  }

  std::unique_ptr<Input> open(size_t number, bool in_order) override {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(was_opened_, true) && !in_order) block_size_ = std::min(block_size_, kLargestScatteredBlock);
    if (entries_[number].inputs++ == 0) ++open_entries_;
    // What is left of objects that their readers have moved on from must not hold up the reading ahead.
    for (const size_t closed : std::exchange(closed_, {})) {
      if (entries_[closed].inputs != 0) continue;
      for (const auto& [index, block] : entries_[closed].blocks) {
        if (!block->use) mark_used(*block);
      }
    }
    return std::make_unique<Reader>(shared_from_this(), number, in_order);
  }

 private:
  class Reader final : public Input {
   public:
    Reader(std::shared_ptr<ReadAhead> scan, size_t object, bool in_order)
        : scan_(std::move(scan)), object_(object), in_order_(in_order) {}
    ~Reader() override { scan_->close(object_); }

    size_t read(uint64_t offset, char* to, size_t size) override {
      const uint64_t end = scan_->entries_[object_].object.size;
      size = std::min<uint64_t>(size, end - std::min(offset, end));
      if (size > scan_->block_size_) expect(offset, size);
      for (size_t done = 0; done < size;)
        done += scan_->copy(object_, offset + done, to + done, size - done, in_order_);
      return size;
    }

    void expect(uint64_t offset, uint64_t size) override {
      const std::lock_guard lock(scan_->mutex_);
      const uint64_t end = std::min(offset + size, scan_->entries_[object_].object.size);
      for (uint64_t number = offset / scan_->block_size_; number * scan_->block_size_ < end; ++number) {
        if (!scan_->request_ahead(object_, number)) return;
      }
    }

   private:
    std::shared_ptr<ReadAhead> scan_;
    size_t object_;
    bool in_order_;
  };

  void close(size_t object) {
    const std::lock_guard lock(mutex_);
    if (--entries_[object].inputs != 0) return;
    --open_entries_;
    closed_.push_back(object);
  }

  uint64_t block_count(const Entry& entry) const { return (entry.object.size + block_size_ - 1) / block_size_; }

  // Copies from one block, and returns how much.
  size_t copy(size_t object, uint64_t offset, char* to, size_t size, bool in_order) {
    const uint64_t number = offset / block_size_;
    const size_t begin = offset % block_size_;
    std::unique_lock lock(mutex_);
    const auto found = entries_[object].blocks.find(number);
    const std::shared_ptr<Block> block = found != entries_[object].blocks.end() ? found->second : make(object, number);
    if (!block->is_started) start(block, true);
    const bool is_first_use = !block->use;
    mark_used(*block);
    ++block->readers;
    if (is_first_use) drop_stale();
    if (is_first_use && in_order) look_ahead(object, number + 1);

    size = std::min(size, block->size - begin);
    block->grew.wait(lock, [&] { return block->filled >= begin + size || block->error; });
    if (block->filled < begin + size) {
      --block->readers;
      std::rethrow_exception(block->error);
    }
    lock.unlock();
    std::memcpy(to, block->bytes.data() + begin, size);
    lock.lock();
    --block->readers;
    return size;
  }

  std::shared_ptr<Block> make(size_t object, uint64_t number) {
    Entry& entry = entries_[object];
    auto block = std::make_shared<Block>();
    block->object = object;
    block->number = number;
    block->size = std::min(block_size_, entry.object.size - number * block_size_);
    // Fresh memory would fault in page by page.
    if (block->size > block_size_ / 2 && !spare_.empty()) {
      block->bytes = std::move(spare_.back());
      spare_.pop_back();
    }
    block->bytes.reserve(block->size > block_size_ / 2 ? block_size_ : block->size);
    unused_bytes_ += cost_of(*block);
    entry.was_requested.resize(block_count(entry));
    entry.was_requested[number] = true;
    return entry.blocks[number] = block;
  }

  static uint64_t cost_of(const Block& block) { return block.bytes.capacity() + sizeof block; }

  // A block that a reader waits for is queued again at the front; whichever chore comes first does the work.
  void start(const std::shared_ptr<Block>& block, bool is_urgent) {
    crew_.add(
        [this, queued = std::weak_ptr(block)] {
          if (const std::shared_ptr<Block> wanted = queued.lock()) fetch(*wanted);
        },
        is_urgent);
  }

  void fetch(Block& block) {
    std::unique_lock lock(mutex_);
    if (std::exchange(block.is_started, true)) return;
    lock.unlock();
    const Entry& entry = entries_[block.object];
    size_t filled = 0;
    std::exception_ptr error;
    const auto announce = [&](bool is_last) {
      lock.lock();
      block.filled = filled;
      block.error = error;
      block.is_fetched = is_last;
      lock.unlock();
      block.grew.notify_all();
    };
    try {
      entry.service->fetch(entry.object, block.number * block_size_, block.size, is_cancelled_,
                           [&](std::string_view bytes) {
                             filled += bytes.copy(block.bytes.data() + filled, bytes.size());
                             if (filled - block.filled >= kAnnouncedStep && filled != block.size) announce(false);
                           });
    } catch (...) {
      error = std::current_exception();
    }
    announce(true);
  }

  // Returns false if there is no room.
  bool request_ahead(size_t object, uint64_t number) {
    if (unused_bytes_ >= half_) return false;
    if (!entries_[object].blocks.contains(number)) start(make(object, number), false);
    return true;
  }

  // Workers that each read an object of their own share the room equally.
  void look_ahead(size_t object, uint64_t number) {
    const uint64_t most_bytes = std::max<uint64_t>(half_ / open_entries_, 1);
    uint64_t bytes = 0;
    for (size_t steps = 0; steps < kMostBlocksAhead && bytes < most_bytes; ++steps, ++number) {
      for (; number >= block_count(entries_[object]); number = 0) {
        if (++object == entries_.size()) return;
      }
      const Entry& entry = entries_[object];
      bytes += std::min(block_size_, entry.object.size - number * block_size_);
      const bool is_new = entry.was_requested.empty() || !entry.was_requested[number];
      if (is_new && !request_ahead(object, number)) return;
    }
  }

  void mark_used(Block& block) {
    if (block.use) return used_.splice(used_.end(), used_, *block.use);
    block.use = used_.insert(used_.end(), &block);
    unused_bytes_ -= cost_of(block);
    used_bytes_ += cost_of(block);
  }

  void drop_stale() {
    for (auto next = used_.begin(); used_bytes_ > half_ && used_.size() > least_kept_ && next != used_.end();) {
      Block& block = **next++;
      if (block.readers != 0 || !block.is_fetched) continue;
      used_bytes_ -= cost_of(block);
      used_.erase(*block.use);
      if (block.bytes.capacity() == block_size_ && spare_.size() < 2) spare_.push_back(std::move(block.bytes));
      entries_[block.object].blocks.erase(uint64_t{block.number});
    }
  }

  const uint64_t half_;
  uint64_t block_size_;      // Settled when the first object is opened.
  const size_t least_kept_;  // Used blocks: each worker may be in the middle of another.
  std::atomic<bool> is_cancelled_ = false;

  std::mutex mutex_;
  std::vector<Entry> entries_;
  bool was_opened_ = false;
  size_t open_entries_ = 0;
  std::vector<size_t> closed_;
  std::list<Block*> used_;  // The least recent first.
  uint64_t used_bytes_ = 0;
  uint64_t unused_bytes_ = 0;
  std::vector<Buffer<>> spare_;
  Crew crew_;  // Last, so that its threads end first.
};

}  // namespace

std::shared_ptr<StoreScan> make_read_ahead(const JobOptions& options) { return std::make_shared<ReadAhead>(options); }

}  // namespace usql::rt::remote

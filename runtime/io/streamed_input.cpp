#include "runtime/io/streamed_input.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace usql::rt {
namespace {

class StreamedInput final : public Input {
 public:
  StreamedInput(MakeBlock make, std::optional<uint64_t> block_count)
      : make_(std::move(make)), block_count_(block_count) {}

  size_t read(uint64_t offset, char* to, size_t size) override {
    std::unique_lock lock(mutex_);
    ++readers_;
    while (has_more_ && !error_ && end_ < offset + size) may_start_block() ? make_block(lock) : moved_.wait(lock);
    --readers_;
    // A stream that has failed cannot go on, and fails for each reader that gets so far.
    if (error_ && end_ < offset + size) std::rethrow_exception(error_);
    std::vector<std::string_view> parts;
    uint64_t begin = begin_;
    for (size_t index = 0; index < placed_ && begin < offset + size; ++index) {
      const std::string_view bytes = blocks_[index].bytes;
      if (offset < begin + bytes.size()) parts.push_back(bytes.substr(offset - std::min(offset, begin)));
      begin += bytes.size();
    }
    lock.unlock();
    size_t done = 0;
    for (const std::string_view part : parts) done += part.copy(to + done, size - done);
    return done;
  }

  void forget_before(uint64_t offset) override { unneeded_ = offset; }

 private:
  struct Block {
    std::string bytes;
    bool is_made = false;
    bool is_last = false;
    std::exception_ptr error;
  };

  bool may_start_block() const {
    const size_t unplaced = blocks_.size() - placed_;
    return block_count_ ? started_ < *block_count_ && unplaced < 2 * readers_ : unplaced == 0;
  }

  void make_block(std::unique_lock<std::mutex>& lock) {
    std::string spare;
    for (; placed_ != 0 && begin_ + blocks_.front().bytes.size() <= unneeded_; --placed_) {
      spare = std::move(blocks_.front().bytes);
      blocks_.pop_front();
      begin_ += spare.size();
    }
    spare.clear();
    Block& block = blocks_.emplace_back(std::move(spare));
    const uint64_t number = started_++;
    lock.unlock();
    try {
      block.is_last = !make_(number, block.bytes);
    } catch (...) {
      block.error = std::current_exception();
    }
    lock.lock();
    block.is_made = true;
    for (; placed_ < blocks_.size() && blocks_[placed_].is_made && !(error_ = blocks_[placed_].error); ++placed_) {
      end_ += blocks_[placed_].bytes.size();
      has_more_ = !blocks_[placed_].is_last;
    }
    moved_.notify_all();
  }

  const MakeBlock make_;
  const std::optional<uint64_t> block_count_;
  std::mutex mutex_;
  std::condition_variable moved_;
  std::deque<Block> blocks_;
  size_t placed_ = 0;  // The first blocks, which hold the content from begin_ to end_.
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t started_ = 0;
  size_t readers_ = 0;
  std::atomic<uint64_t> unneeded_ = 0;
  bool has_more_ = true;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<Input> stream_in_order(MakeBlock make) {
  return std::make_unique<StreamedInput>(std::move(make), std::nullopt);
}

std::unique_ptr<Input> stream_in_parallel(MakeBlock make, uint64_t block_count) {
  return std::make_unique<StreamedInput>(std::move(make), block_count);
}

}  // namespace usql::rt

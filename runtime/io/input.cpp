// Plain files are read with pread, which is quicker than mapping them and cannot fault. Other content is decoded on
// demand into a window that slides along behind its readers.
#include "runtime/io/input.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>

#include "runtime/io/compression.h"
#include "runtime/io/file.h"
#include "runtime/io/store.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

constexpr size_t kStreamBlockSize = size_t{64} << 10;

class PlainInput final : public Input {
 public:
  explicit PlainInput(const InputFile& listed)
      : file_(File::open(listed.path, O_RDONLY)),
        size_(listed.size),
        inode_(listed.inode),
        written_at_(listed.written_at) {}

  size_t read(uint64_t offset, char* to, size_t size) override {
    size = std::min<uint64_t>(size, size_ - std::min(offset, size_));
    const size_t count = file_.read_at(offset, to, size);
    // A write sets the time before its bytes show, so looking afterwards vouches for all that was read.
    const struct stat status = file_.status();
    if (status.st_ino != inode_) refuse("was replaced");
    if (count != size || std::cmp_less(status.st_size, size_)) refuse("shrank");
    const int64_t written_at = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
    if (written_at_ && (written_at != *written_at_ || std::cmp_greater(status.st_size, size_))) refuse("changed");
    return size;
  }

 private:
  [[noreturn]] void refuse(std::string_view change) const {
    throw JobError(concat(printable(file_.path()), ": error: the file ", change, " while the job was running"));
  }

  File file_;
  uint64_t size_;
  uint64_t inode_;
  std::optional<int64_t> written_at_;
};

class InputStream final : public ByteStream {
 public:
  InputStream(std::unique_ptr<Input> input, uint64_t size) : input_(std::move(input)), size_(size) {}

  bool read(std::string& out) override {
    const size_t before = out.size();
    out.resize(before + std::min<uint64_t>(kStreamBlockSize, size_ - position_));
    position_ += input_->read(position_, out.data() + before, out.size() - before);
    return position_ != size_;
  }

 private:
  std::unique_ptr<Input> input_;
  uint64_t size_;
  uint64_t position_ = 0;
};

class DecodedStream final : public ByteStream {
 public:
  DecodedStream(std::unique_ptr<ByteStream> source, std::unique_ptr<Converter> converter)
      : source_(std::move(source)), converter_(std::move(converter)) {}

  bool read(std::string& out) override {
    block_.clear();
    const bool has_more = source_->read(block_);
    converter_->decode(block_, !has_more, out);
    return has_more;
  }

 private:
  std::unique_ptr<ByteStream> source_;
  std::unique_ptr<Converter> converter_;
  std::string block_;
};

class StreamedInput final : public Input {
 public:
  explicit StreamedInput(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  size_t read(uint64_t offset, char* to, size_t size) override {
    const std::lock_guard lock(mutex_);
    while (has_more_ && end_ < offset + size) decode_block();
    size_t done = 0;
    uint64_t begin = begin_;
    for (const std::string& block : blocks_) {
      if (done < size && offset + done < begin + block.size())
        done += block.copy(to + done, size - done, offset + done - begin);
      begin += block.size();
    }
    return done;
  }

  void forget_before(uint64_t offset) override { unneeded_ = offset; }

 private:
  void decode_block() {
    // A stream that has failed cannot go on, and fails for each of its readers.
    if (error_) std::rethrow_exception(error_);
    std::string block;
    while (!blocks_.empty() && begin_ + blocks_.front().size() <= unneeded_) {
      block = std::move(blocks_.front());
      blocks_.pop_front();
      begin_ += block.size();
    }
    block.clear();
    try {
      while (has_more_ && block.size() < kStreamBlockSize) has_more_ = stream_->read(block);
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
    end_ += block.size();
    blocks_.push_back(std::move(block));
  }

  std::mutex mutex_;
  std::unique_ptr<ByteStream> stream_;
  std::deque<std::string> blocks_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  std::atomic<uint64_t> unneeded_ = 0;
  bool has_more_ = true;
  std::exception_ptr error_;
};

std::unique_ptr<Input> open_stored_bytes(const InputFile& file, bool in_order) {
  if (file.scan != nullptr) return file.scan->open(file.number, in_order);
  return std::make_unique<PlainInput>(file);
}

}  // namespace

bool is_streamed(const InputFile& file, Encoding encoding) {
  return !encoding.is_utf8() || compression_of(file.path) != Compression::kNone;
}

std::unique_ptr<Input> open_plain_input(const InputFile& file) { return open_stored_bytes(file, false); }

std::unique_ptr<Input> open_input(const InputFile& file, Encoding encoding) {
  std::unique_ptr<Input> plain = open_stored_bytes(file, true);
  if (!is_streamed(file, encoding)) return plain;
  std::unique_ptr<ByteStream> stream =
      decompress(std::make_unique<InputStream>(std::move(plain), file.size), compression_of(file.path), file.path);
  if (!encoding.is_utf8()) stream = std::make_unique<DecodedStream>(std::move(stream), encoding.open());
  return std::make_unique<StreamedInput>(std::move(stream));
}

uint64_t count_lines(Input& input, uint64_t offset) {
  std::string bytes(size_t{256} << 10, '\0');
  uint64_t lines = 0;
  for (uint64_t done = 0; done < offset; done += bytes.size()) {
    const size_t size = input.read(done, bytes.data(), std::min<uint64_t>(bytes.size(), offset - done));
    lines += static_cast<uint64_t>(std::count(bytes.data(), bytes.data() + size, '\n'));
    input.forget_before(done + size);
  }
  return lines;
}

}  // namespace usql::rt

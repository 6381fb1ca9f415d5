// Plain files are read with pread, which is quicker than mapping them and cannot fault. Other content is streamed.
#include "runtime/io/input.h"

#include <fcntl.h>

#include <algorithm>

#include "runtime/io/compression.h"
#include "runtime/io/file.h"
#include "runtime/io/store.h"
#include "runtime/io/streamed_input.h"
#include "runtime/job/buffer.h"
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

// Each block is decoded apart, after the bytes before it that a character could have started in.
std::unique_ptr<Input> transcode_in_parallel(std::unique_ptr<Input> plain, uint64_t size, Encoding encoding) {
  const uint64_t count = size / kStreamBlockSize + 1;
  auto make = [plain = std::move(plain), count, encoding](uint64_t number, std::string& out) {
    const size_t lead = number == 0 ? 0 : Converter::kLongestCharacter;
    Buffer<> buffer;
    char* const bytes = buffer.reserve(lead + kStreamBlockSize);
    const std::string_view read(bytes, plain->read(number * kStreamBlockSize - lead, bytes, lead + kStreamBlockSize));
    const std::unique_ptr<Converter> converter = encoding.open();
    converter->decode(read.substr(0, lead), false, out);
    out.clear();
    converter->decode(read.substr(lead), number + 1 == count, out);
    return number + 1 != count;
  };
  return stream_in_parallel(std::move(make), count);
}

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
  const Compression compression = compression_of(file.path);
  std::unique_ptr<Converter> converter = encoding.open();
  if (compression == Compression::kNone && file.scan == nullptr && converter->can_start_anywhere())
    return transcode_in_parallel(std::move(plain), file.size, encoding);
  std::unique_ptr<ByteStream> stream =
      decompress(std::make_unique<InputStream>(std::move(plain), file.size), compression, file.path);
  if (converter != nullptr) stream = std::make_unique<DecodedStream>(std::move(stream), std::move(converter));
  return stream_in_order([stream = std::move(stream)](uint64_t, std::string& out) {
    bool has_more = true;
    while (has_more && out.size() < kStreamBlockSize) has_more = stream->read(out);
    return has_more;
  });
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

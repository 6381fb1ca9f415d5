// A stretch of an input, in a buffer that a worker reuses so that it stays in cache.
#pragma once

#include "runtime/io/input.h"
#include "runtime/job/buffer.h"

namespace usql::rt {

// Positions count from the start of the buffer; offsets, from the start of the input.
class TextWindow {
 public:
  // The position of the offset given to load(). What precedes it is loaded too, or zeros before the input's start.
  // A whole cache line, so that the kernel's copy is aligned.
  static constexpr size_t kFront = 64;

  void load(Input& input, uint64_t offset, size_t size) {
    input_ = &input;
    origin_ = offset - kFront;
    extension_ = kLeastExtension;
    size_ = kFront - std::min<uint64_t>(offset, kFront);
    buffer_.reserve(kFront + size);
    buffer_.zeroed(kFront);
    read(kFront + size);
  }

  // Loads more, keeping all positions. Each call takes twice as much as the last.
  void extend() { read(size_ + std::exchange(extension_, 2 * extension_)); }

  std::string_view text() const { return {buffer_.data(), size_}; }
  bool is_at_end() const { return is_at_end_; }
  uint64_t offset_of(size_t position) const { return origin_ + position; }
  uint64_t position_of(uint64_t offset) const { return offset - origin_; }

 private:
  static constexpr size_t kLeastExtension = 4096;

  void read(size_t wanted) {
    char* data = buffer_.reserve(wanted, size_);
    size_ += input_->read(offset_of(size_), data + size_, wanted - size_);
    is_at_end_ = size_ < wanted;
    // An empty last field is followed by nothing that could pass for a quote.
    data[size_] = '\0';
  }

  Input* input_ = nullptr;
  Buffer<> buffer_;
  uint64_t origin_ = 0;
  size_t size_ = 0;
  size_t extension_ = 0;
  bool is_at_end_ = false;
};

}  // namespace usql::rt

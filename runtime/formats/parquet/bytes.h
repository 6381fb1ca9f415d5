// Reading bytes that nothing vouches for, and writing them.
#pragma once

#include "runtime/job/buffer.h"
#include "runtime/job/errors.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::parquet {

struct CutShort : std::runtime_error {
  CutShort() : std::runtime_error("the file is damaged: some data ends too early") {}
};

[[noreturn, gnu::cold]] inline void damaged(std::string_view cause) { fail("the file is damaged: ", cause); }

// Splits off up to `size` bytes.
inline std::string_view take_bytes(std::string_view& bytes, size_t size) {
  const std::string_view first = bytes.substr(0, size);
  bytes.remove_prefix(first.size());
  return first;
}

// The kPadding bytes after what it reads must be readable too.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  size_t left() const { return static_cast<size_t>(end_ - next_); }
  std::string_view rest() const { return {next_, left()}; }

  const char* take(uint64_t size) {
    if (size > left()) [[unlikely]]
      throw CutShort();
    return std::exchange(next_, next_ + size);
  }
  std::string_view view(uint64_t size) { return {take(size), size}; }
  // Bytes that follow their 32-bit length.
  std::string_view sized() { return view(load<uint32_t>(take(sizeof(uint32_t)))); }
  uint8_t byte() { return static_cast<uint8_t>(*take(1)); }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t part = byte();
      value |= (part & 0x7F) << shift;
      if (part < 0x80) return value;
    }
    damaged("a number is too long");
  }
  int64_t zigzag() {
    const uint64_t value = varint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

 private:
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

// The kPadding bytes after its end may be written.
class ByteWriter {
 public:
  ByteWriter() = default;
  // Goes on after the first `size` of these bytes.
  ByteWriter(Buffer<> bytes, size_t size) : bytes_(std::move(bytes)), size_(size) {}
  Buffer<> release() { return std::move(bytes_); }

  char* data() const { return bytes_.data(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }
  void clear() { size_ = 0; }

  // Room for up to `size` more bytes, of which `commit` keeps those before `end`.
  char* reserve(size_t size) { return bytes_.reserve(size_ + size, size_) + size_; }
  void commit(const char* end) { size_ = static_cast<size_t>(end - data()); }
  char* extend(size_t size) {
    char* start = reserve(size);
    size_ += size;
    return start;
  }

  void append(std::string_view bytes) { bytes.copy(extend(bytes.size()), bytes.size()); }
  template <class X>
  void put(const X& value) {
    store(extend(sizeof value), value);
  }
  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) put(static_cast<uint8_t>(value | 0x80));
    put(static_cast<uint8_t>(value));
  }
  void zigzag(int64_t value) { varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63)); }

 private:
  Buffer<> bytes_;
  size_t size_ = 0;
};

}  // namespace usql::rt::parquet

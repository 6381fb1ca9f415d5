// Uninitialised memory that is used again and again.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "stdlib/core/arena.h"

namespace usql::rt {

// For std::free. The first `used` of its bytes will soon be touched.
void* allocate_buffer(size_t size, size_t used);
// For kHugePage bytes of a buffer that has at least so many.
void touch_ahead(char* page);

// Aligned to a cache line, and followed by kPadding bytes that may be read and written.
template <class X = char>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  X* data() const { return data_; }
  size_t capacity() const { return capacity_; }
  X& operator[](size_t index) const { return data_[index]; }

  // Makes room for `count` elements. Only the first `keep` survive a move.
  X* reserve(size_t count, size_t keep = 0) {
    if (count > capacity_ || data_ == nullptr) [[unlikely]]
      grow(count, keep, count);
    return data_;
  }

  // Always new memory, whose pages are the caller's to touch ahead.
  X* reserve_untouched(size_t count) {
    grow(count, 0, 0);
    return data_;
  }

  X* zeroed(size_t count) { return static_cast<X*>(std::memset(reserve(count), 0, count * sizeof(X))); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void grow(size_t count, size_t keep, size_t used) {
    Buffer larger;
    larger.capacity_ = std::max(count, capacity_ + capacity_ / 2);
    larger.data_ = static_cast<X*>(allocate_buffer(larger.capacity_ * sizeof(X) + kPadding, used * sizeof(X)));
    if (keep != 0) std::memcpy(larger.data_, data_, keep * sizeof(X));
    swap(larger);
  }

  X* data_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace usql::rt

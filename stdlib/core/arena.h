// Bump allocation for values that die together: those of one row, or of one hash table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

namespace usql {

// This many bytes may be read past the end of any string or arena allocation, so that short values are loaded
// as whole words or vectors.
inline constexpr size_t kPadding = 64;

class Arena {
 public:
  struct Mark {
    char* cursor;
    char* limit;
  };

  Arena();
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Never null, and aligned to 8 bytes. The kPadding bytes after the newest allocation may also be written.
  char* allocate(size_t size) {
    size = (size + 7) & ~size_t{7};
    if (size > static_cast<size_t>(limit_ - cursor_)) [[unlikely]]
      grow(size);
    return std::exchange(cursor_, cursor_ + size);
  }

  // Not initialised.
  template <class X>
  X* allocate(size_t count) {
    return reinterpret_cast<X*>(allocate(count * sizeof(X)));
  }

  // Room for up to `size` bytes, of which `commit` keeps those before `end`. Nothing may be allocated in between.
  char* reserve(size_t size) {
    if (size > static_cast<size_t>(limit_ - cursor_)) [[unlikely]]
      grow(size);
    return cursor_;
  }
  void commit(const char* end) { cursor_ += (static_cast<size_t>(end - cursor_) + 7) & ~size_t{7}; }

  // Enlarges an allocation, in place if it is the newest. `data` may be null if `size` is 0.
  char* reallocate(char* data, size_t size, size_t new_size);

  // Gives back the end of an allocation, if it is the newest.
  void shrink(char* data, size_t size, size_t new_size) {
    if (data + ((size + 7) & ~size_t{7}) == cursor_) cursor_ = data + ((new_size + 7) & ~size_t{7});
  }

  template <class X, class... Arguments>
  X* make(Arguments&&... arguments) {
    static_assert(std::is_trivially_destructible_v<X> && alignof(X) <= 8);
    return new (allocate(sizeof(X))) X{std::forward<Arguments>(arguments)...};
  }

  Mark mark() const { return {cursor_, limit_}; }

  // Frees all that was allocated since `mark`.
  void release(Mark mark) {
    if (mark.limit != limit_) [[unlikely]]
      release_blocks(mark.limit);
    cursor_ = mark.cursor;
  }

  size_t bytes_held() const { return bytes_held_; }

 private:
  struct Block;

  void grow(size_t size);
  void release_blocks(const char* limit);

  char* cursor_ = nullptr;
  char* limit_ = nullptr;
  Block* newest_ = nullptr;
  Block* spare_ = nullptr;
  size_t bytes_held_ = 0;
};

}  // namespace usql

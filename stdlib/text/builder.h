// A String that grows in an arena.
#pragma once

#include "stdlib/text/utf16.h"

namespace usql {

// Other things may be allocated while it grows. Halves of a surrogate pair that meet are joined.
class TextBuilder {
 public:
  explicit TextBuilder(Arena& arena, size_t expected = 64)
      : arena_(&arena), capacity_(expected + kSlack), data_(arena.allocate(capacity_)) {}

  // Where to write up to `count` bytes, with 32 more to overrun. `advance` then takes their end.
  char* room(size_t count) {
    if (count + kSlack > capacity_ - size_) [[unlikely]]
      grow(count);
    return data_ + size_;
  }
  void advance(const char* end) { size_ = static_cast<size_t>(end - data_); }

  // Null adds nothing.
  void append(String text) {
    if (text.size == 0) return;
    if (starts_with_low_half(text)) [[unlikely]]
      return append_low_half(text);
    advance(copy_padded(room(text.size), text.data, text.size));
  }

  void append(std::string_view bytes) { size_ += bytes.copy(room(bytes.size()), bytes.size()); }

  void append(char byte) {
    *room(1) = byte;
    ++size_;
  }

  void append_code(char32_t code) {
    if (is_low_surrogate(code) && ends_with_high_half(view())) [[unlikely]]
      code = join_surrogates(previous_code(data_, size_), code);
    advance(write_code(room(4), code));
  }

  void repeat(char16_t unit, int64_t count);

  // Valid until the next change.
  String view() const { return {data_, size_}; }
  void truncate(size_t size) { size_ = size; }
  void use_arena(Arena& arena) { arena_ = &arena; }

  String finish() {
    arena_->shrink(data_, capacity_, size_);
    return view();
  }

 private:
  static constexpr size_t kSlack = 32;

  void grow(size_t count);
  void append_low_half(String text);

  Arena* arena_;
  size_t capacity_;
  char* data_;
  size_t size_ = 0;
};

// Nulls count as empty.
USQL_INLINE inline String concatenate(Arena& arena, const String* parts, size_t count) {
  size_t size = 0;
  for (size_t i = 0; i < count; ++i) size += parts[i].size;
  bool has_half = false;
  const String text = write_string(arena, size, [&](char* out) {
    for (size_t i = 0; i < count; ++i) {
      const char* data = parts[i].is_null() ? ""_s.data : parts[i].data;
      has_half |= data[0] == '\xED';
      out = copy_padded(out, data, parts[i].size);
    }
    return out;
  });
  return has_half ? join_pairs(arena, text) : text;
}

template <class... Strings>
USQL_INLINE inline String concatenate(Arena& arena, String first, Strings... rest) {
  const String parts[] = {first, rest...};
  return concatenate(arena, parts, 1 + sizeof...(rest));
}

}  // namespace usql

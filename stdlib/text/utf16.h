// UTF-8 storage seen as .NET's UTF-16 code units. No function here takes a null String.
#pragma once

#include "stdlib/core/exception.h"
#include "stdlib/text/bytes.h"

namespace usql {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool is_surrogate(char32_t code) { return code - 0xD800 < 0x800; }
constexpr bool is_high_surrogate(char32_t code) { return code - 0xD800 < 0x400; }
constexpr bool is_low_surrogate(char32_t code) { return code - 0xDC00 < 0x400; }
constexpr char16_t high_surrogate(char32_t code) { return static_cast<char16_t>(0xD7C0 + (code >> 10)); }
constexpr char16_t low_surrogate(char32_t code) { return static_cast<char16_t>(0xDC00 | (code & 0x3FF)); }
constexpr char32_t join_surrogates(char32_t high, char32_t low) { return (high - 0xD7C0) << 10 | (low & 0x3FF); }
constexpr bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

inline bool has_surrogate(Array<char16_t> units) {
  bool found = false;
  for (char16_t unit : units) found |= is_surrogate(unit);
  return found;
}

// Reads the code point at `offset`, and moves past it.
inline char32_t next_code(const char* data, size_t& offset) {
  const auto lead = static_cast<uint8_t>(data[offset++]);
  if (lead < 0xC0) [[likely]]
    return lead;
  const int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  char32_t code = lead & 0x3F >> more;
  for (int i = 0; i < more; ++i) code = code << 6 | (data[offset++] & 0x3F);
  return code;
}

// Moves `offset`, which is not 0, back over one code point, and returns it.
inline char32_t previous_code(const char* data, size_t& offset) {
  for (--offset; offset > 0 && is_continuation(data[offset]);) --offset;
  size_t ahead = offset;
  return next_code(data, ahead);
}

inline char* write_code(char* out, char32_t code) {
  const int more = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  *out++ = static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return out;
}

inline String code_text(Arena& arena, char32_t code) {
  return write_string(arena, 4, [code](char* out) { return write_code(out, code); });
}

class UnitReader {
 public:
  explicit UnitReader(String text) : text_(text) {}

  bool at_end() const { return offset_ >= text_.size && pending_ == 0; }

  char16_t next() {
    if (pending_ != 0) return std::exchange(pending_, 0);
    const char32_t code = next_code(text_.data, offset_);
    if (code < 0x10000) return static_cast<char16_t>(code);
    pending_ = low_surrogate(code);
    return high_surrogate(code);
  }

 private:
  String text_;
  size_t offset_ = 0;
  char16_t pending_ = 0;
};

[[gnu::pure]] int32_t count_units(String text) noexcept;

inline int32_t utf16_length(String text) {
  if (is_ascii(text)) [[likely]]
    return static_cast<int32_t>(text.size);
  return count_units(text);
}

// Whether the first `count` units exist and are single bytes.
inline bool starts_with_ascii(String text, size_t count) {
  return count <= text.size && is_ascii(slice(text, 0, count));
}

// These throw ArgumentOutOfRangeException, and copy only where they cut a surrogate pair.
String skip_units(Arena& arena, String text, int32_t start);
String take_units(Arena& arena, String text, int32_t count);

inline String substring(Arena& arena, String text, int32_t start) {
  if (starts_with_ascii(text, static_cast<size_t>(start))) [[likely]]
    return slice(text, static_cast<size_t>(start));
  return skip_units(arena, text, start);
}

inline String substring(Arena& arena, String text, int32_t start, int32_t count) {
  const size_t end = static_cast<size_t>(start) + static_cast<size_t>(count);
  if ((start | count) >= 0 && starts_with_ascii(text, end)) [[likely]]
    return slice(text, static_cast<size_t>(start), end);
  return take_units(arena, skip_units(arena, text, start), count);
}

// Throws IndexOutOfRangeException.
char16_t unit_at(String text, int32_t index);

Array<char16_t> to_units(Arena& arena, String text);
String from_units(Arena& arena, Array<char16_t> units);

// The text with each surrogate pair as two halves of three bytes, so that every code point is one unit. Such text
// is for searching; join_pairs makes a proper String of a part of it. Both return their argument if nothing changes.
String split_pairs(Arena& arena, String text);
String join_pairs(Arena& arena, String text);

inline bool starts_with_low_half(String text) {
  return text.size >= 3 && text.data[0] == '\xED' && static_cast<uint8_t>(text.data[1]) >= 0xB0;
}

inline bool ends_with_high_half(String text) {
  return text.size >= 3 && text.data[text.size - 3] == '\xED' && (text.data[text.size - 2] & 0xF0) == 0xA0;
}

// Whether the text could match half of a pair, which a search by bytes would miss.
inline bool has_loose_half(String text) { return starts_with_low_half(text) || ends_with_high_half(text); }

}  // namespace usql

// The UTF-8 and UTF-16 steps that script text needs.
#pragma once

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <string>
#include <string_view>

namespace usql {

// The code point at `offset`, which moves past it. Negative for invalid UTF-8.
inline int32_t next_code_point(std::string_view text, size_t& offset) {
  UChar32 code_point = 0;
  U8_NEXT(text.data(), offset, text.size(), code_point);
  return code_point;
}

// The offset of the first invalid byte, or npos.
inline size_t find_invalid_utf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    if (next_code_point(text, offset) < 0) return start;
  }
  return std::string_view::npos;
}

// Appends as WTF-8: a low surrogate joins a high one that ends `text`.
inline void append_code_point(std::string& text, uint32_t code_point) {
  if (U16_IS_TRAIL(code_point) && text.size() >= 3) {
    const auto* last = reinterpret_cast<const unsigned char*>(text.data() + text.size() - 3);
    if (last[0] == 0xED && (last[1] & 0xF0) == 0xA0) {
      code_point = U16_GET_SUPPLEMENTARY(0xD000 | (last[1] & 0x3F) << 6 | (last[2] & 0x3F), code_point);
      text.resize(text.size() - 3);
    }
  }
  char bytes[U8_MAX_LENGTH];
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  text.append(bytes, size);
}

}  // namespace usql

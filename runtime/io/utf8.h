// Strict UTF-8, a character at a time, for bytes that nothing has checked yet.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stdlib/text/utf16.h"

namespace usql::rt {

struct Character {
  char32_t code;
  size_t size;  // 0 where the bytes are no character: cut short, overlong, a surrogate or past U+10FFFF.
};

constexpr bool is_scalar_value(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

// `text` is not empty.
constexpr Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC0 || lead > 0xF4 || size > text.size()) return {};
  char32_t code = lead & (0x7F >> size);
  for (size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xC0) != 0x80) return {};
    code = code << 6 | (text[i] & 0x3F);
  }
  const char32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  return code >= least && is_scalar_value(code) ? Character{code, size} : Character{};
}

// How many leading bytes are whole characters.
constexpr size_t valid_utf8_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    const size_t size = first_character(text.substr(at)).size;
    if (size == 0) break;
    at += size;
  }
  return at;
}

inline void append_character(std::string& text, char32_t code) {
  char bytes[sizeof code];
  text.append(bytes, write_code(bytes, code));
}

}  // namespace usql::rt

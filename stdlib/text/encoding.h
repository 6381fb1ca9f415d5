// System.Text.Encoding. Bytes that are no character decode as U+FFFD, and a character that is lacking encodes as '?'.
#pragma once

#include "stdlib/text/utf16.h"

namespace usql {

// How many bytes at the start of `bytes`, which is not empty, make one character or one fault.
struct Utf8Sequence {
  size_t size;
  bool is_valid;
};
Utf8Sequence read_utf8(std::string_view bytes) noexcept;

// Replaces what is not UTF-8, and so half of a surrogate pair, by U+FFFD. Both return valid text as it is.
String repair_utf8(Arena& arena, String bytes);
String without_loose_halves(Arena& arena, String text);

// The functions come with the object, so a job links only those of the encodings that it names.
struct USQL_TYPE("System.Text.Encoding") TextEncoding {
  int32_t code_page;
  // The Strings that hold encoded text are just bytes.
  String (*encode)(Arena& arena, int32_t code_page, String text);
  String (*decode)(Arena& arena, int32_t code_page, String bytes);

  String identity() const { return {reinterpret_cast<const char*>(&code_page), sizeof code_page}; }
};

inline int32_t code_page_of(const TextEncoding& encoding) { return encoding.code_page; }

inline String as_text(Array<uint8_t> bytes) { return {reinterpret_cast<const char*>(bytes.data), bytes.size}; }

// A copy, since arrays can be changed.
inline Array<uint8_t> to_bytes(Arena& arena, String text) {
  return {reinterpret_cast<uint8_t*>(const_cast<char*>(copy(arena, text).data)), text.size};
}

struct USQL_MEMBERS("System.Text.Encoding") EncodingMembers {
  static TextEncoding* get_UTF8(Arena& arena) noexcept;
  static TextEncoding* get_ASCII(Arena& arena) noexcept;
  static TextEncoding* get_Unicode(Arena& arena) noexcept;
  static TextEncoding* get_BigEndianUnicode(Arena& arena) noexcept;
  static TextEncoding* get_UTF32(Arena& arena) noexcept;
  // These three link ICU's converters.
  static TextEncoding* get_UTF7(Arena& arena) noexcept;
  static TextEncoding* GetEncoding(Arena& arena, int32_t codepage);
  static TextEncoding* GetEncoding(Arena& arena, String name);

  static int32_t get_CodePage(TextEncoding* self) noexcept { return code_page_of(*self); }
  static String get_WebName(Arena& arena, TextEncoding* self) noexcept;
  static Array<uint8_t> GetPreamble(Arena& arena, TextEncoding* self) noexcept;

  static Array<uint8_t> GetBytes(Arena& arena, TextEncoding* self, String s) {
    return to_bytes(arena, encode(arena, self, s));
  }
  static Array<uint8_t> GetBytes(Arena& arena, TextEncoding* self, Array<char16_t> chars) {
    check_not_null("chars", chars);
    return GetBytes(arena, self, from_units(arena, chars));
  }
  static int32_t GetByteCount(Arena& arena, TextEncoding* self, String s) {
    return static_cast<int32_t>(encode(arena, self, s).size);
  }

  static String GetString(Arena& arena, TextEncoding* self, Array<uint8_t> bytes) {
    return GetString(arena, self, bytes, 0, static_cast<int32_t>(bytes.size));
  }
  static String GetString(Arena& arena, TextEncoding* self, Array<uint8_t> bytes, int32_t index, int32_t count) {
    check_not_null("bytes", bytes);
    check_span(index, count, bytes.size);
    return self->decode(arena, self->code_page, copy(arena, as_text({bytes.data + index, static_cast<size_t>(count)})));
  }
  static Array<char16_t> GetChars(Arena& arena, TextEncoding* self, Array<uint8_t> bytes) {
    return to_units(arena, GetString(arena, self, bytes));
  }
  static int32_t GetCharCount(Arena& arena, TextEncoding* self, Array<uint8_t> bytes) {
    return utf16_length(GetString(arena, self, bytes));
  }

  static Array<uint8_t> Convert(Arena& arena, TextEncoding* srcEncoding, TextEncoding* dstEncoding,
                                Array<uint8_t> bytes) {
    check_not_null("srcEncoding", srcEncoding);
    check_not_null("dstEncoding", dstEncoding);
    return GetBytes(arena, dstEncoding, GetString(arena, srcEncoding, bytes));
  }

 private:
  static String encode(Arena& arena, const TextEncoding* encoding, String text) {
    check_not_null("s", text);
    return encoding->encode(arena, encoding->code_page, text);
  }
};

// The encodings that need no tables; null for any other code page.
TextEncoding* builtin_encoding(Arena& arena, int32_t code_page);

// The name that .NET gives a code page, and the code page of a name or zero.
std::string code_page_name(int32_t code_page);
int32_t code_page_named(std::string_view name);

}  // namespace usql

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
  bool omits_preamble = false;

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
  // These four link ICU's converters.
  static TextEncoding* get_UTF7(Arena& arena) noexcept;
  static TextEncoding* get_Default(Arena& arena) noexcept { return GetEncoding(arena, 1252); }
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
  static Array<uint8_t> GetBytes(Arena& arena, TextEncoding* self, Array<char16_t> chars, int32_t index,
                                 int32_t count) {
    check_not_null("chars", chars);
    check_span(index, count, chars.size);
    return GetBytes(arena, self, Array<char16_t>{chars.data + index, static_cast<size_t>(count)});
  }
  static int32_t GetByteCount(Arena& arena, TextEncoding* self, Array<char16_t> chars) {
    return static_cast<int32_t>(GetBytes(arena, self, chars).size);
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

struct USQL_TYPE("System.Text.UTF8Encoding") USQL_BASE("System.Text.Encoding") Utf8Encoding : TextEncoding {};
struct USQL_TYPE("System.Text.ASCIIEncoding") USQL_BASE("System.Text.Encoding") AsciiEncoding : TextEncoding {};
struct USQL_TYPE("System.Text.UnicodeEncoding") USQL_BASE("System.Text.Encoding") Utf16Encoding : TextEncoding {};

template <class Derived>
Derived* derive_encoding(Arena& arena, TextEncoding* base, bool has_preamble) {
  auto* encoding = arena.make<Derived>(*base);
  encoding->omits_preamble = !has_preamble;
  return encoding;
}

struct USQL_MEMBERS("System.Text.UTF8Encoding") Utf8EncodingMembers {
  static Utf8Encoding* New(Arena& arena, bool encoderShouldEmitUTF8Identifier = false) noexcept {
    return derive_encoding<Utf8Encoding>(arena, EncodingMembers::get_UTF8(arena), encoderShouldEmitUTF8Identifier);
  }
};

struct USQL_MEMBERS("System.Text.ASCIIEncoding") AsciiEncodingMembers {
  static AsciiEncoding* New(Arena& arena) noexcept {
    return derive_encoding<AsciiEncoding>(arena, EncodingMembers::get_ASCII(arena), false);
  }
};

struct USQL_MEMBERS("System.Text.UnicodeEncoding") Utf16EncodingMembers {
  static Utf16Encoding* New(Arena& arena) noexcept { return New(arena, false, true); }
  static Utf16Encoding* New(Arena& arena, bool bigEndian, bool byteOrderMark) noexcept {
    return derive_encoding<Utf16Encoding>(
        arena, bigEndian ? EncodingMembers::get_BigEndianUnicode(arena) : EncodingMembers::get_Unicode(arena),
        byteOrderMark);
  }
};

// The encodings that need no tables; null for any other code page.
TextEncoding* builtin_encoding(Arena& arena, int32_t code_page);

// The name that .NET gives a code page, and the code page of a name or zero.
std::string code_page_name(int32_t code_page);
int32_t code_page_named(std::string_view name);

}  // namespace usql

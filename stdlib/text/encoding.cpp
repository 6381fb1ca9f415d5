// The Unicode encodings, ASCII and Latin-1, and the names of code pages.
#include "stdlib/text/encoding.h"

#include "stdlib/text/ascii.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

constexpr int32_t kUtf16 = 1200;
constexpr int32_t kUtf16BigEndian = 1201;
constexpr int32_t kUtf32 = 12000;
constexpr int32_t kUtf32BigEndian = 12001;
constexpr int32_t kAscii = 20127;
constexpr int32_t kLatin1 = 28591;
constexpr int32_t kUtf8 = 65001;

// The first name of a code page is its own.
constexpr std::pair<int32_t, std::string_view> kNames[] = {{kUtf8, "utf-8"},
                                                           {kUtf16, "utf-16"},
                                                           {kUtf16, "utf-16le"},
                                                           {kUtf16, "unicode"},
                                                           {kUtf16, "ucs-2"},
                                                           {kUtf16BigEndian, "utf-16BE"},
                                                           {kUtf16BigEndian, "unicodeFFFE"},
                                                           {kUtf32, "utf-32"},
                                                           {kUtf32, "utf-32le"},
                                                           {kUtf32BigEndian, "utf-32BE"},
                                                           {65000, "utf-7"},
                                                           {kAscii, "us-ascii"},
                                                           {kAscii, "ascii"},
                                                           {kLatin1, "iso-8859-1"},
                                                           {kLatin1, "latin1"},
                                                           {932, "shift_jis"},
                                                           {932, "shift-jis"},
                                                           {936, "gb2312"},
                                                           {936, "gbk"},
                                                           {949, "ks_c_5601-1987"},
                                                           {950, "big5"},
                                                           {20866, "koi8-r"},
                                                           {21866, "koi8-u"},
                                                           {51932, "euc-jp"},
                                                           {51949, "euc-kr"},
                                                           {54936, "GB18030"},
                                                           {10000, "macintosh"},
                                                           {866, "cp866"}};

constexpr int32_t kIsoBase = kLatin1 - 1;

size_t width_of(int32_t code_page) { return code_page >= kUtf32 ? 4 : 2; }

// How far to shift for a unit's byte. The big-endian code pages are the odd ones.
size_t shift_of(int32_t code_page, size_t byte) {
  return 8 * (code_page % 2 == 0 ? byte : width_of(code_page) - 1 - byte);
}

String encode_wide(Arena& arena, int32_t code_page, String text) {
  text = without_loose_halves(arena, text);
  const size_t width = width_of(code_page);
  if (width == 2) text = split_pairs(arena, text);
  return write_string(arena, width * text.size, [=](char* out) {
    for (size_t offset = 0; offset < text.size;) {
      const char32_t code = next_code(text.data, offset);
      for (size_t i = 0; i < width; ++i) *out++ = static_cast<char>(code >> shift_of(code_page, i));
    }
    return out;
  });
}

String decode_wide(Arena& arena, int32_t code_page, String bytes) {
  const size_t width = width_of(code_page);
  TextBuilder out(arena, bytes.size);
  for (size_t offset = 0; offset < bytes.size; offset += width) {
    char32_t code = 0;
    for (size_t i = 0; i < width; ++i)
      code |= char32_t{static_cast<uint8_t>(bytes.data[offset + i])} << shift_of(code_page, i);
    const bool is_valid = offset + width <= bytes.size && code <= 0x10FFFF && (width == 2 || !is_surrogate(code));
    out.append_code(is_valid ? code : kReplacementCharacter);
  }
  return without_loose_halves(arena, out.finish());
}

char32_t limit_of(int32_t code_page) { return code_page == kAscii ? 0x80 : 0x100; }

String encode_narrow(Arena& arena, int32_t code_page, String text) {
  return write_string(arena, 2 * text.size, [=](char* out) {
    for (UnitReader units(text); !units.at_end();) {
      const char16_t unit = units.next();
      *out++ = char32_t{unit} < limit_of(code_page) ? static_cast<char>(unit) : '?';
    }
    return out;
  });
}

String decode_narrow(Arena& arena, int32_t code_page, String bytes) {
  return write_string(arena, 2 * bytes.size, [=](char* out) {
    for (const uint8_t byte : bytes.view()) out = write_code(out, byte < limit_of(code_page) ? byte : '?');
    return out;
  });
}

}  // namespace

Utf8Sequence read_utf8(std::string_view bytes) noexcept {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4) return {1, lead < 0x80};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range shuts out overlong forms, surrogates and codes above U+10FFFF.
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (size_t i = 1; i < size; ++i, least = 0x80, most = 0xBF) {
    if (i == bytes.size() || static_cast<uint8_t>(bytes[i]) < least || static_cast<uint8_t>(bytes[i]) > most)
      return {i, false};
  }
  return {size, true};
}

String repair_utf8(Arena& arena, String bytes) {
  if (is_ascii(bytes)) return bytes;
  TextBuilder out(arena, bytes.size);
  for (size_t offset = 0; offset < bytes.size;) {
    const auto [size, is_valid] = read_utf8(bytes.view().substr(offset));
    out.append(is_valid ? slice(bytes, offset, offset + size) : "\uFFFD"_s);
    offset += size;
  }
  return out.finish();
}

String without_loose_halves(Arena& arena, String text) {
  if (find(text, '\xED') == kNotFound) return text;
  TextBuilder out(arena, text.size);
  for (size_t offset = 0; offset < text.size;) {
    const char32_t code = next_code(text.data, offset);
    out.append_code(is_surrogate(code) ? kReplacementCharacter : code);
  }
  return out.finish();
}

TextEncoding* builtin_encoding(Arena& arena, int32_t code_page) {
  switch (code_page) {
    case kUtf8:
      return arena.make<TextEncoding>(
          code_page, [](Arena& to, int32_t, String text) { return without_loose_halves(to, text); },
          [](Arena& to, int32_t, String bytes) { return repair_utf8(to, bytes); });
    case kUtf16:
    case kUtf16BigEndian:
    case kUtf32:
    case kUtf32BigEndian: return arena.make<TextEncoding>(code_page, encode_wide, decode_wide);
    case kAscii:
    case kLatin1: return arena.make<TextEncoding>(code_page, encode_narrow, decode_narrow);
    default: return nullptr;
  }
}

std::string code_page_name(int32_t code_page) {
  for (const auto& [number, name] : kNames) {
    if (number == code_page) return std::string(name);
  }
  if (code_page > kIsoBase && code_page <= kIsoBase + 15) return "iso-8859-" + std::to_string(code_page - kIsoBase);
  return (code_page == 874 || (code_page >= 1250 && code_page <= 1258) ? "windows-" : "ibm") +
         std::to_string(code_page);
}

int32_t code_page_named(std::string_view name) {
  for (const auto& [number, known] : kNames) {
    if (ascii::equal_ignoring_case(name, known)) return number;
  }
  ascii::Cursor in{name};
  const bool is_iso = in.take_ignoring_case("iso-8859-");
  const bool has_prefix =
      is_iso || in.take_ignoring_case("windows-") || in.take_ignoring_case("cp") || in.take_ignoring_case("ibm");
  int32_t number = 0;
  return has_prefix && in.take_number(1, 5, number) && in.at_end() ? number + (is_iso ? kIsoBase : 0) : 0;
}

TextEncoding* EncodingMembers::get_UTF8(Arena& arena) noexcept { return builtin_encoding(arena, kUtf8); }
TextEncoding* EncodingMembers::get_ASCII(Arena& arena) noexcept { return builtin_encoding(arena, kAscii); }
TextEncoding* EncodingMembers::get_Unicode(Arena& arena) noexcept { return builtin_encoding(arena, kUtf16); }
TextEncoding* EncodingMembers::get_BigEndianUnicode(Arena& arena) noexcept {
  return builtin_encoding(arena, kUtf16BigEndian);
}
TextEncoding* EncodingMembers::get_UTF32(Arena& arena) noexcept { return builtin_encoding(arena, kUtf32); }

String EncodingMembers::get_WebName(Arena& arena, TextEncoding* self) noexcept {
  return copy(arena, code_page_name(self->code_page));
}

Array<uint8_t> EncodingMembers::GetPreamble(Arena& arena, TextEncoding* self) noexcept {
  const bool is_unicode = self->code_page == kUtf8 || self->encode == encode_wide;
  return GetBytes(arena, self, is_unicode && !self->omits_preamble ? "\uFEFF"_s : ""_s);
}

}  // namespace usql

// The encodings that come from ICU. Its converters' data is 32 MB, so nothing else in the library refers to this file.
#include <unicode/ucnv.h>

#include <memory>
#include <vector>

#include "stdlib/text/encoding.h"

namespace usql {
namespace {

constexpr int32_t kUtf7 = 65000;

// Null if ICU lacks the code page. The thread keeps it open.
UConverter* converter_for(int32_t code_page) {
  thread_local std::vector<std::pair<int32_t, std::unique_ptr<UConverter, decltype(&ucnv_close)>>> open;
  for (const auto& [number, converter] : open) {
    if (number == code_page) return converter.get();
  }
  UErrorCode status = U_ZERO_ERROR;
  UConverter* converter = ucnv_open(code_page_name(code_page).c_str(), &status);
  if (converter == nullptr) return nullptr;
  open.emplace_back(code_page, std::unique_ptr<UConverter, decltype(&ucnv_close)>(converter, ucnv_close));
  // As on Windows, a character that is lacking becomes the nearest one, or else '?'.
  ucnv_setFallback(converter, true);
  ucnv_setSubstString(converter, u"?", 1, &status);
  return converter;
}

// `convert(out, capacity, status)` gives the size it needs.
template <class Unit, class Convert>
Array<Unit> convert_all(Arena& arena, size_t guess, Convert convert) {
  for (;;) {
    if (guess > INT32_MAX) throw_too_large();
    UErrorCode status = U_ZERO_ERROR;
    auto* out = arena.allocate<Unit>(guess);
    guess = static_cast<size_t>(convert(out, static_cast<int32_t>(guess), &status));
    if (U_SUCCESS(status)) return {out, guess};
    if (status != U_BUFFER_OVERFLOW_ERROR)
      throw_argument(std::string("the text cannot be converted: ") + u_errorName(status));
  }
}

String encode(Arena& arena, int32_t code_page, String text) {
  const Array<char16_t> units = to_units(arena, text);
  const auto [data, size] = convert_all<char>(arena, text.size, [&](char* out, int32_t capacity, UErrorCode* status) {
    return ucnv_fromUChars(converter_for(code_page), out, capacity, units.data, static_cast<int32_t>(units.size),
                           status);
  });
  return {data, size};
}

String decode(Arena& arena, int32_t code_page, String bytes) {
  return from_units(arena,
                    convert_all<char16_t>(arena, bytes.size, [&](char16_t* out, int32_t capacity, UErrorCode* status) {
                      return ucnv_toUChars(converter_for(code_page), out, capacity, bytes.data,
                                           static_cast<int32_t>(bytes.size), status);
                    }));
}

TextEncoding* find_encoding(Arena& arena, int32_t code_page) {
  if (TextEncoding* builtin = builtin_encoding(arena, code_page)) return builtin;
  return code_page == 0 || converter_for(code_page) == nullptr ? nullptr
                                                               : arena.make<TextEncoding>(code_page, encode, decode);
}

}  // namespace

TextEncoding* EncodingMembers::get_UTF7(Arena& arena) noexcept { return find_encoding(arena, kUtf7); }

TextEncoding* EncodingMembers::GetEncoding(Arena& arena, int32_t codepage) {
  check_range("codepage", codepage, 0, 65535);
  TextEncoding* encoding = find_encoding(arena, codepage);
  if (encoding == nullptr) throw_not_supported("there is no encoding with the code page " + std::to_string(codepage));
  return encoding;
}

TextEncoding* EncodingMembers::GetEncoding(Arena& arena, String name) {
  check_not_null("name", name);
  TextEncoding* encoding = find_encoding(arena, code_page_named(name.view()));
  if (encoding == nullptr) throw_argument("there is no encoding named " + in_quotes(name.view()));
  return encoding;
}

}  // namespace usql

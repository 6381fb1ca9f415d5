// The encodings that need no tables, against ICU's converters.
#include "runtime/io/encoding.h"

#include <doctest/doctest.h>
#include <unicode/ucnv.h>

#include <random>

#include "runtime/io/utf8.h"

namespace usql::rt {
namespace {

std::string by_icu(const char* name, const std::string& text) {
  std::string bytes(4 * text.size() + 4, '\0');
  UErrorCode status = U_ZERO_ERROR;
  bytes.resize(ucnv_convert(name, "UTF-8", bytes.data(), static_cast<int32_t>(bytes.size()), text.data(),
                            static_cast<int32_t>(text.size()), &status));
  REQUIRE(U_SUCCESS(status));
  return bytes;
}

TEST_CASE("runs of ASCII between other characters convert as in ICU, in pieces of any size") {
  const std::pair<int32_t, const char*> forms[] = {
      {kAsciiCodePage, "US-ASCII"}, {1200, "UTF-16LE"}, {1201, "UTF-16BE"}, {12000, "UTF-32LE"}, {12001, "UTF-32BE"}};
  const char32_t others[] = {0, 0x7F, 0x80, 0xFF, 0x100, 0x4100, 0xFFFD, 0x10041, 0x10FFFF};
  std::mt19937 random(1);
  for (size_t round = 0; round < 1000; ++round) {
    const auto [code_page, name] = forms[round % std::size(forms)];
    std::string text;
    for (size_t count = random() % 300; count != 0; --count) {
      const char32_t other = others[random() % (code_page == kAsciiCodePage ? 2 : std::size(others))];
      append_character(text, random() % 20 == 0 ? other : ' ' + random() % 95);
    }
    const std::unique_ptr<Converter> converter = open_unicode_converter(code_page);
    std::string bytes;
    converter->encode(text, bytes);
    REQUIRE(bytes == by_icu(name, text));
    std::string decoded;
    for (size_t at = 0, step = 0; at < bytes.size(); at += step) {
      step = random() % 200;
      converter->decode(std::string_view(bytes).substr(at, step), at + step >= bytes.size(), decoded);
    }
    REQUIRE(decoded == text);
  }
}

}  // namespace
}  // namespace usql::rt

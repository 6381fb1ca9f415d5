// Finding cultures, and title case.
#include "stdlib/text/culture.h"

#include "stdlib/text/builder.h"

namespace usql {
namespace {

[[noreturn]] void throw_unknown_culture(const std::string& name) {
  throw_not_supported(
      "the culture " + name +
      " is not available: use en-US or the invariant culture, or set the separators on a NumberFormatInfo");
}

NumberSymbols& own_symbols(NumberFormatInfo* format) {
  if (format->own_symbols == nullptr)
    throw_invalid_operation("a culture's NumberFormatInfo is read-only; make a new one");
  return *format->own_symbols;
}

bool ends_word(char32_t code) {
  const UnicodeCategory category = category_of(code);
  return code != '\'' && category >= UnicodeCategory::SpaceSeparator && category <= UnicodeCategory::OtherSymbol &&
         category != UnicodeCategory::Surrogate && category != UnicodeCategory::PrivateUse;
}

}  // namespace

CultureInfo* CultureInfoMembers::GetCultureInfo(String name) {
  check_not_null("name", name);
  if (name.size == 0) return get_InvariantCulture();
  if (ascii::equal_ignoring_case(name.view(), "en-US") || ascii::equal_ignoring_case(name.view(), "en"))
    return get_CurrentCulture();
  throw_unknown_culture(in_quotes(name.view()));
}

CultureInfo* CultureInfoMembers::GetCultureInfo(int32_t culture) {
  constexpr int32_t kEnglish = 1033;
  constexpr int32_t kInvariant = 127;
  if (culture != kEnglish && culture != kInvariant) throw_unknown_culture(std::to_string(culture));
  return shared_provider<CultureInfo>(culture == kInvariant);
}

// A word with no lower-case letter is taken for an acronym and kept, except after an apostrophe.
String TextInfoMembers::ToTitleCase(Arena& arena, TextInfo* self, String str) {
  check_not_null("str", str);
  TextBuilder out(arena, str.size);
  for (size_t offset = 0; offset < str.size;) {
    const char32_t first = next_code(str.data, offset);
    const bool starts_word = is_letter(first);
    out.append_code(starts_word && first < 0x10000 ? char32_t{ToUpper(self, static_cast<char16_t>(first))} : first);
    if (!starts_word) continue;
    bool lower = category_of(first) == UnicodeCategory::LowercaseLetter;
    size_t begin = offset;
    const auto flush = [&] {
      const String part = slice(str, std::exchange(begin, offset), offset);
      out.append(lower ? ToLower(arena, self, part) : part);
    };
    for (size_t ahead = offset; offset < str.size; offset = ahead) {
      const char32_t code = next_code(str.data, ahead);
      if (ends_word(code)) break;
      if (code == '\'') flush();
      lower |= code == '\'' || category_of(code) == UnicodeCategory::LowercaseLetter;
    }
    flush();
  }
  return out.finish();
}

NumberSymbols& symbols_to_set(NumberFormatInfo* format, String value) {
  check_not_null("value", value);
  return own_symbols(format);
}

NumberSymbols& symbols_to_set(NumberFormatInfo* format, int32_t value) {
  check_range("value", value, 0, 99);
  return own_symbols(format);
}

}  // namespace usql

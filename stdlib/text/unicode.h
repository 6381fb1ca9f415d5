// Character categories, letter case and the ways to compare strings.
#pragma once

#include "stdlib/text/ascii.h"
#include "stdlib/text/utf16.h"

namespace usql {

enum class USQL_TYPE("System.Globalization.UnicodeCategory") UnicodeCategory : int32_t {
  UppercaseLetter,
  LowercaseLetter,
  TitlecaseLetter,
  ModifierLetter,
  OtherLetter,
  NonSpacingMark,
  SpacingCombiningMark,
  EnclosingMark,
  DecimalDigitNumber,
  LetterNumber,
  OtherNumber,
  SpaceSeparator,
  LineSeparator,
  ParagraphSeparator,
  Control,
  Format,
  Surrogate,
  PrivateUse,
  ConnectorPunctuation,
  DashPunctuation,
  OpenPunctuation,
  ClosePunctuation,
  InitialQuotePunctuation,
  FinalQuotePunctuation,
  OtherPunctuation,
  MathSymbol,
  CurrencySymbol,
  ModifierSymbol,
  OtherSymbol,
  OtherNotAssigned,
};

enum class USQL_TYPE("System.StringComparison") StringComparison : int32_t {
  CurrentCulture,
  CurrentCultureIgnoreCase,
  InvariantCulture,
  InvariantCultureIgnoreCase,
  Ordinal,
  OrdinalIgnoreCase,
};

constexpr bool ignores_case(StringComparison comparison) { return (static_cast<int32_t>(comparison) & 1) != 0; }

[[gnu::const]] UnicodeCategory category_of(char32_t code) noexcept;

inline bool in_categories(char32_t code, UnicodeCategory first, UnicodeCategory last) {
  const UnicodeCategory category = category_of(code);
  return category >= first && category <= last;
}

inline bool is_letter(char32_t code) {
  return code < 0x80 ? ascii::is_letter(code) : category_of(code) <= UnicodeCategory::OtherLetter;
}

constexpr bool is_white_space(char32_t code) {
  if (code < 0x80) return ascii::is_space(code);
  return code == 0x85 || code == 0xA0 || code == 0x1680 || code - 0x2000 <= 0xA || code - 0x2028 <= 1 ||
         code == 0x202F || code == 0x205F || code == 0x3000;
}

// -1 for a character that is no number.
double numeric_value(char32_t code) noexcept;

enum class Case : uint8_t { kLower, kUpper };

// One unit always maps to one. `invariant` leaves alone the letters that do not map back, such as dotless i.
[[gnu::const]] char16_t change_case(char16_t unit, Case to, bool invariant) noexcept;
// Finishes a change of case: `changed` is a copy of `text` in which the ASCII letters are done.
String change_wide_case(Arena& arena, String text, char* changed, Case to, bool invariant) noexcept;

inline String change_case(Arena& arena, String text, Case to, bool invariant) {
  const auto first = static_cast<signed char>(to == Case::kUpper ? 'a' : 'A');
  const auto last = static_cast<signed char>(first + 25);
  char* out = arena.allocate(text.size);
  size_t offset = 0;
  do {
    const block::Bytes bytes = *block::at(text.data + offset);
    *reinterpret_cast<block::Bytes*>(out + offset) = bytes ^ ((bytes >= first) & (bytes <= last) & 0x20);
    offset += block::kSize;
  } while (offset < text.size);
  if (!is_ascii(text)) [[unlikely]]
    return change_wide_case(arena, text, out, to, invariant);
  return {out, text.size};
}

// Null comes first. Ordinal comparisons give the difference of the units or lengths, and the others -1, 0 or 1.
int32_t compare_strings(String left, String right, StringComparison comparison) noexcept;

// Equal for strings that compare as equal.
uint64_t hash_string(String text, StringComparison comparison) noexcept;

enum class USQL_TYPE("System.Text.NormalizationForm") NormalizationForm : int32_t { FormC = 1, FormD = 2 };

String normalize(Arena& arena, String text, NormalizationForm form);

}  // namespace usql

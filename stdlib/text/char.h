// System.Char.
#pragma once

#include "stdlib/numbers/convert.h"

namespace usql {

// Each test takes a character, or a string and an index, where it sees a whole surrogate pair.
#define USQL_CHAR_TEST(Name, test)                            \
  static bool Name(char16_t c) noexcept { return (test)(c); } \
  static bool Name(String s, int32_t index) { return (test)(code_at(s, index)); }

struct USQL_MEMBERS("System.Char") CharMembers : ComparableMembers<char16_t>, PrintableMembers<char16_t> {
 private:
  using enum UnicodeCategory;

  static char32_t code_at(String text, int32_t index);
  static char16_t checked_unit(String text, int32_t index);
  static UnicodeCategory category(char32_t code);

  template <UnicodeCategory kFirst, UnicodeCategory kLast = kFirst>
  static bool within(char32_t code) {
    const UnicodeCategory found = category(code);
    return found >= kFirst && found <= kLast;
  }
  static bool digit(char32_t code) { return code < 0x80 ? ascii::is_digit(code) : within<DecimalDigitNumber>(code); }
  static bool upper(char32_t code) { return code < 0x80 ? ascii::is_upper(code) : within<UppercaseLetter>(code); }
  static bool lower(char32_t code) { return code < 0x80 ? ascii::is_lower(code) : within<LowercaseLetter>(code); }
  static bool letter_or_digit(char32_t code) { return is_letter(code) || digit(code); }

 public:
  static constexpr char16_t MinValue = 0;
  static constexpr char16_t MaxValue = 0xFFFF;

  USQL_CHAR_TEST(IsDigit, digit)
  USQL_CHAR_TEST(IsLetter, is_letter)
  USQL_CHAR_TEST(IsLetterOrDigit, letter_or_digit)
  USQL_CHAR_TEST(IsUpper, upper)
  USQL_CHAR_TEST(IsLower, lower)
  USQL_CHAR_TEST(IsWhiteSpace, is_white_space)
  USQL_CHAR_TEST(IsControl, within<Control>)
  USQL_CHAR_TEST(IsNumber, (within<DecimalDigitNumber, OtherNumber>))
  USQL_CHAR_TEST(IsSeparator, (within<SpaceSeparator, ParagraphSeparator>))
  USQL_CHAR_TEST(IsPunctuation, (within<ConnectorPunctuation, OtherPunctuation>))
  USQL_CHAR_TEST(IsSymbol, (within<MathSymbol, OtherSymbol>))

  static bool IsSurrogate(char16_t c) noexcept { return is_surrogate(c); }
  static bool IsHighSurrogate(char16_t c) noexcept { return is_high_surrogate(c); }
  static bool IsLowSurrogate(char16_t c) noexcept { return is_low_surrogate(c); }
  static bool IsSurrogate(String s, int32_t index) { return is_surrogate(checked_unit(s, index)); }
  static bool IsHighSurrogate(String s, int32_t index) { return is_high_surrogate(checked_unit(s, index)); }
  static bool IsLowSurrogate(String s, int32_t index) { return is_low_surrogate(checked_unit(s, index)); }
  static bool IsSurrogatePair(String s, int32_t index) { return code_at(s, index) > MaxValue; }
  static bool IsSurrogatePair(char16_t highSurrogate, char16_t lowSurrogate) noexcept {
    return is_high_surrogate(highSurrogate) && is_low_surrogate(lowSurrogate);
  }

  static UnicodeCategory GetUnicodeCategory(char16_t c) noexcept { return category(c); }
  static UnicodeCategory GetUnicodeCategory(String s, int32_t index) { return category(code_at(s, index)); }
  static double GetNumericValue(char16_t c) noexcept { return numeric_value(c); }
  static double GetNumericValue(String s, int32_t index) { return numeric_value(code_at(s, index)); }

  static char16_t ToUpper(char16_t c) noexcept { return change_case(c, Case::kUpper, false); }
  static char16_t ToLower(char16_t c) noexcept { return change_case(c, Case::kLower, false); }
  static char16_t ToUpperInvariant(char16_t c) noexcept { return change_case(c, Case::kUpper, true); }
  static char16_t ToLowerInvariant(char16_t c) noexcept { return change_case(c, Case::kLower, true); }
  static char16_t ToUpper(char16_t c, CultureInfo* culture) {
    return change_case(c, Case::kUpper, is_invariant(culture));
  }
  static char16_t ToLower(char16_t c, CultureInfo* culture) {
    return change_case(c, Case::kLower, is_invariant(culture));
  }

  static String ToString__Static(Arena& arena, char16_t c) noexcept { return code_text(arena, c); }
  static char16_t Parse(String s) { return parse_char(s); }
  static bool TryParse(String s, char16_t& result) noexcept {
    const bool is_one = !s.is_null() && utf16_length(s) == 1;
    result = is_one ? unit_at(s, 0) : 0;
    return is_one;
  }

  static String ConvertFromUtf32(Arena& arena, int32_t utf32) {
    if (utf32 < 0 || utf32 > 0x10FFFF || is_surrogate(utf32)) throw_out_of_range("utf32", utf32);
    return code_text(arena, utf32);
  }
  static int32_t ConvertToUtf32(char16_t highSurrogate, char16_t lowSurrogate) {
    check_range("highSurrogate", highSurrogate, 0xD800, 0xDBFF);
    check_range("lowSurrogate", lowSurrogate, 0xDC00, 0xDFFF);
    return static_cast<int32_t>(join_surrogates(highSurrogate, lowSurrogate));
  }
  static int32_t ConvertToUtf32(String s, int32_t index) {
    const char32_t code = code_at(s, index);
    if (is_surrogate(code)) throw_argument("the index is at half of a surrogate pair");
    return static_cast<int32_t>(code);
  }
};

#undef USQL_CHAR_TEST

struct USQL_MEMBERS("System.Globalization.CharUnicodeInfo") CharUnicodeInfoMembers {
  static UnicodeCategory GetUnicodeCategory(char16_t ch) noexcept { return category_of(ch); }
  static double GetNumericValue(char16_t ch) noexcept { return numeric_value(ch); }
  static int32_t GetDecimalDigitValue(char16_t ch) noexcept {
    return category_of(ch) == UnicodeCategory::DecimalDigitNumber ? static_cast<int32_t>(numeric_value(ch)) : -1;
  }
};

}  // namespace usql

// Text as numbers, by .NET's NumberStyles.
#pragma once

#include <limits>

#include "stdlib/numbers/number_format.h"

namespace usql {

enum class USQL_TYPE("System.Globalization.NumberStyles") NumberStyles : int32_t {
  None = 0,
  AllowLeadingWhite = 1,
  AllowTrailingWhite = 2,
  AllowLeadingSign = 4,
  AllowTrailingSign = 8,
  AllowParentheses = 16,
  AllowDecimalPoint = 32,
  AllowThousands = 64,
  AllowExponent = 128,
  AllowCurrencySymbol = 256,
  AllowHexSpecifier = 512,
  Integer = 7,
  Number = 111,
  Float = 167,
  Currency = 383,
  Any = 511,
  HexNumber = 515,
};

enum class Parsed : uint8_t { kOk, kMalformed, kOverflow };

// These take null as malformed, and throw only for styles that make no sense. The result is zero on failure.
Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, Int128& result);
Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, double& result);
Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, float& result);
Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, Decimal& result);

// Reads one to eight digits as one word: they are moved to its top, checked, and summed in pairs, fours and eights.
inline bool parse_short_digits(String text, uint64_t& value) {
  if (text.size - 1 >= 8) return false;
  value = (load<uint64_t>(text.data) ^ 0x3030303030303030) << (64 - 8 * text.size);
  if (((value | (value + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0) return false;
  value = (value * 10 + (value >> 8)) & 0x00FF00FF00FF00FF;
  value = (value * 100 + (value >> 16)) & 0x0000FFFF0000FFFF;
  value = (value * 10000 + (value >> 32)) & 0xFFFFFFFF;
  return true;
}

template <Integer X>
constexpr bool fits(Int128 value) {
  return value >= std::numeric_limits<X>::min() && value <= std::numeric_limits<X>::max();
}

template <Integer X>
Parsed parse_number(String text, NumberStyles styles, const FormatProvider* provider, X& result) {
  const bool is_hex = has_flag(styles, NumberStyles::AllowHexSpecifier);
  uint64_t digits = 0;
  if (!is_hex && parse_short_digits(text, digits) && fits<X>(digits)) [[likely]] {
    result = static_cast<X>(digits);
    return Parsed::kOk;
  }
  Int128 value = 0;
  const Parsed parsed = parse_number(text, styles, provider, value);
  const bool in_range = is_hex ? fits<std::make_unsigned_t<X>>(value) : fits<X>(value);
  result = in_range ? static_cast<X>(value) : 0;
  return in_range ? parsed : Parsed::kOverflow;
}

// The type as a message names it.
template <class X>
constexpr std::string_view number_name() {
  if constexpr (Integer<X>) {
    constexpr std::string_view kNames[][2] = {
        {"a Byte", "an SByte"}, {"a UInt16", "an Int16"}, {"a UInt32", "an Int32"}, {"a UInt64", "an Int64"}};
    return kNames[std::countr_zero(sizeof(X))][std::is_signed_v<X>];
  }
  return std::is_same_v<X, Decimal> ? "a Decimal" : std::is_same_v<X, double> ? "a Double" : "a Single";
}

template <class X>
inline constexpr NumberStyles kUsualStyles =
    Integer<X> ? NumberStyles::Integer
    : std::is_same_v<X, Decimal>
        ? NumberStyles::Number
        : NumberStyles{static_cast<int32_t>(NumberStyles::Float) | static_cast<int32_t>(NumberStyles::AllowThousands)};

[[noreturn, gnu::cold]] void throw_unparsed(Parsed parsed, String text, std::string_view target);

template <class X>
X parse_or_throw(String text, NumberStyles styles = kUsualStyles<X>, const FormatProvider* provider = nullptr) {
  X result{};
  const Parsed parsed = parse_number(text, styles, provider, result);
  if (parsed != Parsed::kOk) [[unlikely]]
    throw_unparsed(parsed, text, number_name<X>());
  return result;
}

bool try_parse_boolean(String text, bool& result) noexcept;

}  // namespace usql

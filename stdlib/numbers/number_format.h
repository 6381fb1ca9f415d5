// Numbers as text, by .NET's standard and custom format strings.
#pragma once

#include <concepts>

#include "stdlib/core/memo.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/text/culture.h"

namespace usql {

template <class X>
concept Integer = std::integral<X> && !std::same_as<X, bool> && !std::same_as<X, char16_t>;

// `bits` are the value's in its own width, for the format "X".
String format_integer(Arena& arena, Memo memo, Int128 value, uint64_t bits, String format,
                      const FormatProvider* provider);

// A null or empty format is "G".
template <Integer X>
String format_value(Arena& arena, Memo memo, X value, String format, const FormatProvider* provider) {
  using Widest = std::conditional_t<std::is_signed_v<X>, int64_t, uint64_t>;
  if (format.size == 0 && has_plain_numbers(provider)) {
    return write_string(arena, kMaxNumberSize, [value](char* out) { return write_integer(out, Widest{value}); });
  }
  return format_integer(arena, memo, value, static_cast<std::make_unsigned_t<X>>(value), format, provider);
}

String format_value(Arena& arena, Memo memo, double value, String format, const FormatProvider* provider);
String format_value(Arena& arena, Memo memo, float value, String format, const FormatProvider* provider);
String format_value(Arena& arena, Memo memo, Decimal value, String format, const FormatProvider* provider);

inline String format_value(Arena&, Memo, bool value, String, const FormatProvider*) {
  return value ? "True"_s : "False"_s;
}
inline String format_value(Arena& arena, Memo, char16_t value, String, const FormatProvider*) {
  return code_text(arena, value);
}

}  // namespace usql

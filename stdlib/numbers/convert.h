// System.Convert: every conversion checks its range, and reals round half to even.
#pragma once

#include "stdlib/numbers/number_types.h"
#include "stdlib/time/date_time.h"

namespace usql {

enum class USQL_TYPE("System.Base64FormattingOptions") Base64FormattingOptions : int32_t { None, InsertLineBreaks };

char16_t parse_char(String text);

// Defined for bool, char16_t, the numbers and DateTime.
template <class To>
To convert_object(Object value, const FormatProvider* provider);

template <class To>
To convert_text(String text, const FormatProvider* provider) {
  if constexpr (std::is_same_v<To, char16_t>) {
    return parse_char(text);
  } else if constexpr (std::is_same_v<To, bool>) {
    return !text.is_null() && BooleanMembers::Parse(text);
  } else if constexpr (std::is_same_v<To, DateTime>) {
    return text.is_null() ? DateTime{} : DateParsing<DateTime>::Parse(text);
  } else {
    return text.is_null() ? To{} : parse_or_throw<To>(text, kUsualStyles<To>, provider);
  }
}

template <class To, class From>
To convert(From value) {
  constexpr bool kFromChar = std::is_same_v<From, char16_t>;
  constexpr bool kToChar = std::is_same_v<To, char16_t>;
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, String>) {
    return convert_text<To>(value, nullptr);
  } else if constexpr (std::is_same_v<From, Object>) {
    return convert_object<To>(value, nullptr);
  } else if constexpr (std::is_same_v<From, DateTime> || std::is_same_v<To, DateTime>) {
    throw_invalid_cast("a DateTime", "or from a number");
  } else if constexpr ((kFromChar && !Integer<To>) || (kToChar && !Integer<From>)) {
    throw_invalid_cast("a Char", "or from anything but an integer");
  } else if constexpr (kToChar) {
    return narrow<uint16_t>(value);
  } else if constexpr (std::is_same_v<From, Decimal>) {
    if constexpr (Integer<To>) return narrow<To>(mantissa_of(DecimalRounding::Round(value)));
    return static_cast<To>(to_double(value));
  } else if constexpr (std::is_same_v<To, Decimal>) {
    if constexpr (std::is_floating_point_v<From>) return to_decimal(value);
    return pack_decimal(static_cast<Int128>(value), 0);
  } else if constexpr (!Integer<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    const double whole = __builtin_rint(value);
    using Limits = std::numeric_limits<To>;
    if (!(whole >= static_cast<double>(Limits::min()) && whole < static_cast<double>(Limits::max()) + 1)) [[unlikely]]
      throw_number_overflow(value, number_name<To>());
    return static_cast<To>(whole);
  } else {
    return narrow<To>(value);
  }
}

// In any base but 10, the digits give the bits of a type of this size.
Int128 parse_in_base(String text, int32_t base, size_t size, bool is_signed, std::string_view target);
String format_in_base(Arena& arena, int64_t value, uint64_t bits, int32_t base);

// Each target of Convert, by its name in .NET and in C++.
#define USQL_INTEGER_TARGETS(apply)                                                                             \
  apply(SByte, int8_t) apply(Byte, uint8_t) apply(Int16, int16_t) apply(UInt16, uint16_t) apply(Int32, int32_t) \
      apply(UInt32, uint32_t) apply(Int64, int64_t) apply(UInt64, uint64_t)
#define USQL_CONVERT_TARGETS(apply)                                                                             \
  USQL_INTEGER_TARGETS(apply)                                                                                   \
  apply(Boolean, bool) apply(Char, char16_t) apply(Single, float) apply(Double, double) apply(Decimal, Decimal) \
      apply(DateTime, DateTime)

#define USQL_CONVERT(Name, Type) \
  static Type To##Name(From value) { return convert<Type>(value); }
#define USQL_CONVERT_WITH_PROVIDER(Name, Type)                                                                 \
  static Type To##Name(String value, FormatProvider* provider) { return convert_text<Type>(value, provider); } \
  static Type To##Name(Object value, FormatProvider* provider) { return convert_object<Type>(value, provider); }
#define USQL_CONVERT_FROM_BASE(Name, Type)                                                          \
  static Type To##Name(String value, int32_t fromBase) {                                            \
    return static_cast<Type>(                                                                       \
        parse_in_base(value, fromBase, sizeof(Type), std::is_signed_v<Type>, number_name<Type>())); \
  }

template <class From>
struct ConvertFrom {
  USQL_CONVERT_TARGETS(USQL_CONVERT)
};

template <class From>
struct ConvertValue : ConvertFrom<From> {
  static String ToString(Arena& arena, Memo memo, From value) noexcept {
    return format_value(arena, memo, value, {}, nullptr);
  }
  static String ToString(Arena& arena, Memo memo, From value, FormatProvider* provider) noexcept {
    return format_value(arena, memo, value, {}, provider);
  }
};

template <class From>
struct ConvertToBase : ConvertValue<From> {
  static String ToString(Arena& arena, From value, int32_t toBase) {
    return format_in_base(arena, value, static_cast<std::make_unsigned_t<From>>(value), toBase);
  }
};

struct USQL_MEMBERS("System.Convert") ConvertEachType : ConvertValue<bool>,
                                                        ConvertValue<char16_t>,
                                                        ConvertValue<int8_t>,
                                                        ConvertToBase<uint8_t>,
                                                        ConvertToBase<int16_t>,
                                                        ConvertValue<uint16_t>,
                                                        ConvertToBase<int32_t>,
                                                        ConvertValue<uint32_t>,
                                                        ConvertToBase<int64_t>,
                                                        ConvertValue<uint64_t>,
                                                        ConvertValue<float>,
                                                        ConvertValue<double>,
                                                        ConvertValue<Decimal>,
                                                        ConvertValue<DateTime>,
                                                        ConvertFrom<String>,
                                                        ConvertFrom<Object> {};

struct USQL_MEMBERS("System.Convert") ConvertMembers {
  USQL_CONVERT_TARGETS(USQL_CONVERT_WITH_PROVIDER)
  USQL_INTEGER_TARGETS(USQL_CONVERT_FROM_BASE)

  static String ToString(String value) noexcept { return value; }
  static String ToString(Arena& arena, Object value) noexcept { return ToString(arena, value, nullptr); }
  static String ToString(Arena& arena, Object value, FormatProvider* provider) noexcept {
    return value.type == nullptr ? ""_s : value.type->ops->format(arena, *value.type, value.value, {}, provider);
  }

  static String ToBase64String(Arena& arena, Array<uint8_t> inArray);
  static String ToBase64String(Arena& arena, Array<uint8_t> inArray, int32_t offset, int32_t length);
  static String ToBase64String(Arena& arena, Array<uint8_t> inArray, Base64FormattingOptions options);
  static Array<uint8_t> FromBase64String(Arena& arena, String s);
};

#undef USQL_CONVERT
#undef USQL_CONVERT_WITH_PROVIDER
#undef USQL_CONVERT_FROM_BASE

}  // namespace usql

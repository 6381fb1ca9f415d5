// The members of Boolean, the integers, Single, Double and Decimal.
#pragma once

#include "stdlib/core/value_members.h"
#include "stdlib/numbers/number_parse.h"

namespace usql {

[[noreturn, gnu::cold]] void throw_number_overflow(Decimal value, std::string_view target);
[[noreturn, gnu::cold]] void throw_number_overflow(double value, std::string_view target);

template <Integer X>
X narrow(Int128 value) {
  if (!fits<X>(value)) [[unlikely]]
    throw_number_overflow(pack_decimal(value, 0), number_name<X>());
  return static_cast<X>(value);
}

template <class X>
struct ParsingMembers {
  static X Parse(String s) { return parse_or_throw<X>(s); }
  static X Parse(String s, NumberStyles style) { return parse_or_throw<X>(s, style); }
  static X Parse(String s, FormatProvider* provider) { return parse_or_throw<X>(s, kUsualStyles<X>, provider); }
  static X Parse(String s, NumberStyles style, FormatProvider* provider) {
    return parse_or_throw<X>(s, style, provider);
  }
  static bool TryParse(String s, X& result) noexcept { return TryParse(s, kUsualStyles<X>, nullptr, result); }
  static bool TryParse(String s, NumberStyles style, FormatProvider* provider, X& result) {
    return parse_number(s, style, provider, result) == Parsed::kOk;
  }
};

template <class X>
struct NumberMembers : ValueMembers<X>, ParsingMembers<X> {
  static constexpr X MinValue = std::numeric_limits<X>::lowest();
  static constexpr X MaxValue = std::numeric_limits<X>::max();
};

template <class X>
struct RealMembers : NumberMembers<X> {
  static constexpr X Epsilon = std::numeric_limits<X>::denorm_min();
  static constexpr X NaN = -std::numeric_limits<X>::quiet_NaN();
  static constexpr X PositiveInfinity = std::numeric_limits<X>::infinity();
  static constexpr X NegativeInfinity = -std::numeric_limits<X>::infinity();

  static bool IsNaN(X d) noexcept { return __builtin_isnan(d); }
  static bool IsInfinity(X d) noexcept { return __builtin_isinf(d); }
  static bool IsPositiveInfinity(X d) noexcept { return d == PositiveInfinity; }
  static bool IsNegativeInfinity(X d) noexcept { return d == NegativeInfinity; }
};

struct USQL_MEMBERS("System.SByte") SByteMembers : NumberMembers<int8_t> {};
struct USQL_MEMBERS("System.Byte") ByteMembers : NumberMembers<uint8_t> {};
struct USQL_MEMBERS("System.Int16") Int16Members : NumberMembers<int16_t> {};
struct USQL_MEMBERS("System.UInt16") UInt16Members : NumberMembers<uint16_t> {};
struct USQL_MEMBERS("System.Int32") Int32Members : NumberMembers<int32_t> {};
struct USQL_MEMBERS("System.UInt32") UInt32Members : NumberMembers<uint32_t> {};
struct USQL_MEMBERS("System.Int64") Int64Members : NumberMembers<int64_t> {};
struct USQL_MEMBERS("System.UInt64") UInt64Members : NumberMembers<uint64_t> {};
struct USQL_MEMBERS("System.Single") SingleMembers : RealMembers<float> {};
struct USQL_MEMBERS("System.Double") DoubleMembers : RealMembers<double> {};

struct USQL_MEMBERS("System.Boolean") BooleanMembers : ComparableMembers<bool>, PrintableMembers<bool> {
  static String get_TrueString() noexcept { return "True"_s; }
  static String get_FalseString() noexcept { return "False"_s; }
  static bool TryParse(String value, bool& result) noexcept { return try_parse_boolean(value, result); }
  static bool Parse(String value) {
    bool result = false;
    if (!try_parse_boolean(value, result)) throw_unparsed(Parsed::kMalformed, value, "a Boolean");
    return result;
  }
};

enum class USQL_TYPE("System.MidpointRounding") MidpointRounding : int32_t { ToEven, AwayFromZero };

// What Decimal and Math both offer.
struct DecimalRounding {
  static Decimal Floor(Decimal d) noexcept { return round_decimal(d, 0, Rounding::kDown); }
  static Decimal Ceiling(Decimal d) noexcept { return round_decimal(d, 0, Rounding::kUp); }
  static Decimal Truncate(Decimal d) noexcept { return round_decimal(d, 0, Rounding::kTowardZero); }
  static Decimal Round(Decimal d) noexcept { return round_decimal(d, 0, Rounding::kHalfEven); }
  static Decimal Round(Decimal d, int32_t decimals) { return Round(d, decimals, MidpointRounding::ToEven); }
  static Decimal Round(Decimal d, MidpointRounding mode) noexcept { return Round(d, 0, mode); }
  static Decimal Round(Decimal d, int32_t decimals, MidpointRounding mode) {
    check_range("decimals", decimals, 0, kMaxDecimalScale);
    return round_decimal(d, static_cast<uint32_t>(decimals),
                         mode == MidpointRounding::ToEven ? Rounding::kHalfEven : Rounding::kHalfAway);
  }
};

#define USQL_DECIMAL_INTEGER(Name, Type)                                                  \
  static Decimal op_Implicit(Type value) noexcept { return pack_decimal(value, 0); }      \
  static Type op_Explicit_##Name(Decimal value) { return narrow<Type>(truncate(value)); } \
  static Type To##Name(Decimal value) { return op_Explicit_##Name(value); }

struct USQL_MEMBERS("System.Decimal") DecimalConversions {
  USQL_DECIMAL_INTEGER(SByte, int8_t)
  USQL_DECIMAL_INTEGER(Byte, uint8_t)
  USQL_DECIMAL_INTEGER(Int16, int16_t)
  USQL_DECIMAL_INTEGER(UInt16, uint16_t)
  USQL_DECIMAL_INTEGER(Int32, int32_t)
  USQL_DECIMAL_INTEGER(UInt32, uint32_t)
  USQL_DECIMAL_INTEGER(Int64, int64_t)
  USQL_DECIMAL_INTEGER(UInt64, uint64_t)

  static Decimal op_Implicit(char16_t value) noexcept { return {value, 0}; }
  static char16_t op_Explicit_Char(Decimal value) { return ToUInt16(value); }
  static Decimal op_Explicit(double value) { return to_decimal(value); }
  static Decimal op_Explicit(float value) { return to_decimal(value); }
  static double op_Explicit_Double(Decimal value) noexcept { return to_double(value); }
  static float op_Explicit_Single(Decimal value) noexcept { return ToSingle(value); }
  static double ToDouble(Decimal d) noexcept { return to_double(d); }
  static float ToSingle(Decimal d) noexcept { return static_cast<float>(to_double(d)); }

  static Decimal New(int32_t value) noexcept { return op_Implicit(value); }
  static Decimal New(uint32_t value) noexcept { return op_Implicit(value); }
  static Decimal New(int64_t value) noexcept { return op_Implicit(value); }
  static Decimal New(uint64_t value) noexcept { return op_Implicit(value); }
  static Decimal New(double value) { return to_decimal(value); }
  static Decimal New(float value) { return to_decimal(value); }
  static Decimal New(int32_t lo, int32_t mid, int32_t hi, bool isNegative, uint8_t scale);
  static Array<int32_t> GetBits(Arena& arena, Decimal d) noexcept;
};

#undef USQL_DECIMAL_INTEGER

struct USQL_MEMBERS("System.Decimal") DecimalMembers : ValueMembers<Decimal>,
                                                       ParsingMembers<Decimal>,
                                                       ComparisonOperators<Decimal>,
                                                       StaticComparisons<Decimal>,
                                                       DecimalRounding {
  static constexpr Decimal Zero{0, 0};
  static constexpr Decimal One{1, 0};
  static constexpr Decimal MinusOne{-1, 0};
  static constexpr Decimal MaxValue = pack_decimal((Int128{1} << 96) - 1, 0);
  static constexpr Decimal MinValue = negate(MaxValue);

  static Decimal op_Addition(Decimal d1, Decimal d2) { return add(d1, d2); }
  static Decimal op_Subtraction(Decimal d1, Decimal d2) { return subtract(d1, d2); }
  static Decimal op_Multiply(Decimal d1, Decimal d2) { return multiply(d1, d2); }
  static Decimal op_Division(Decimal d1, Decimal d2) { return divide(d1, d2); }
  static Decimal op_Modulus(Decimal d1, Decimal d2) { return remainder(d1, d2); }
  static Decimal op_UnaryNegation(Decimal d) noexcept { return negate(d); }
  static Decimal op_UnaryPlus(Decimal d) noexcept { return d; }
  static Decimal op_Increment(Decimal d) { return add(d, One); }
  static Decimal op_Decrement(Decimal d) { return subtract(d, One); }
  static Decimal Add(Decimal d1, Decimal d2) { return add(d1, d2); }
  static Decimal Subtract(Decimal d1, Decimal d2) { return subtract(d1, d2); }
  static Decimal Multiply(Decimal d1, Decimal d2) { return multiply(d1, d2); }
  static Decimal Divide(Decimal d1, Decimal d2) { return divide(d1, d2); }
  static Decimal Remainder(Decimal d1, Decimal d2) { return remainder(d1, d2); }
  static Decimal Negate(Decimal d) noexcept { return negate(d); }
};

}  // namespace usql

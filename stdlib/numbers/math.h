// System.Math.
#pragma once

#include "stdlib/numbers/number_types.h"

namespace usql {

// NaN wins either way.
template <class X>
struct MathExtremes {
  static X Min(X val1, X val2) noexcept {
    return val1 < val2 || __builtin_isnan(static_cast<double>(val1)) ? val1 : val2;
  }
  static X Max(X val1, X val2) noexcept {
    return val1 > val2 || __builtin_isnan(static_cast<double>(val1)) ? val1 : val2;
  }
};

template <class X>
struct SignedMath : MathExtremes<X> {
  static int32_t Sign(X value) {
    if constexpr (std::is_floating_point_v<X>) {
      if (__builtin_isnan(value)) throw_exception("System.ArithmeticException", "NaN has no sign");
    }
    return int32_t{value > 0} - int32_t{value < 0};
  }
};

template <class X>
struct IntegerMath : SignedMath<X> {
  static X Abs(X value) { return narrow<X>(magnitude(value)); }
};

template <class X>
struct DivisionMath {
  static X DivRem(X a, X b, X& result) {
    if (b == 0) throw_divide_by_zero();
    const X quotient = b == -1 ? narrow<X>(-Int128{a}) : a / b;
    result = a - quotient * b;
    return quotient;
  }
};

struct USQL_MEMBERS("System.Math") MathOfEachType : IntegerMath<int8_t>,
                                                    IntegerMath<int16_t>,
                                                    IntegerMath<int32_t>,
                                                    IntegerMath<int64_t>,
                                                    SignedMath<float>,
                                                    SignedMath<double>,
                                                    MathExtremes<uint8_t>,
                                                    MathExtremes<uint16_t>,
                                                    MathExtremes<uint32_t>,
                                                    MathExtremes<uint64_t>,
                                                    DivisionMath<int32_t>,
                                                    DivisionMath<int64_t>,
                                                    DecimalRounding {};

struct USQL_MEMBERS("System.Math") MathMembers {
  static constexpr double PI = 3.14159265358979323846;
  static constexpr double E = 2.7182818284590452354;

  static float Abs(float value) noexcept { return __builtin_fabsf(value); }
  static double Abs(double value) noexcept { return __builtin_fabs(value); }
  static Decimal Abs(Decimal value) noexcept { return mantissa_of(value) < 0 ? negate(value) : value; }
  static int32_t Sign(Decimal value) noexcept { return compare(value, {}); }
  static Decimal Min(Decimal val1, Decimal val2) noexcept { return compare(val1, val2) < 0 ? val1 : val2; }
  static Decimal Max(Decimal val1, Decimal val2) noexcept { return compare(val1, val2) >= 0 ? val1 : val2; }
  static int64_t BigMul(int32_t a, int32_t b) noexcept { return int64_t{a} * b; }

  static double Floor(double d) noexcept { return __builtin_floor(d); }
  static double Ceiling(double a) noexcept { return __builtin_ceil(a); }
  static double Truncate(double d) noexcept { return __builtin_trunc(d); }
  static double Round(double a) noexcept { return __builtin_rint(a); }
  static double Round(double value, MidpointRounding mode) noexcept {
    return mode == MidpointRounding::ToEven ? __builtin_rint(value) : __builtin_round(value);
  }
  static double Round(double value, int32_t digits) { return Round(value, digits, MidpointRounding::ToEven); }
  static double Round(double value, int32_t digits, MidpointRounding mode) {
    check_range("digits", digits, 0, 15);
    return Abs(value) < 1e16 ? Round(value * kRealPowersOfTen[digits], mode) / kRealPowersOfTen[digits] : value;
  }

  static double Sqrt(double d) noexcept { return __builtin_elementwise_sqrt(d); }
  static double Exp(double d) noexcept { return __builtin_exp(d); }
  static double Log(double d) noexcept { return __builtin_log(d); }
  static double Log10(double d) noexcept { return __builtin_log10(d); }
  static double Log(double a, double newBase) noexcept {
    const bool undefined = newBase == 1 || (a != 1 && (newBase == 0 || newBase == DoubleMembers::PositiveInfinity));
    return undefined ? DoubleMembers::NaN : Log(a) / Log(newBase);
  }
  // C gives 1 in these cases.
  static double Pow(double x, double y) noexcept {
    if (__builtin_isunordered(x, y) || (x == -1 && __builtin_isinf(y))) return DoubleMembers::NaN;
    return y == 2 ? x * x : __builtin_pow(x, y);
  }
  static double IEEERemainder(double x, double y) noexcept { return __builtin_remainder(x, y); }

  static double Sin(double a) noexcept { return __builtin_sin(a); }
  static double Cos(double d) noexcept { return __builtin_cos(d); }
  static double Tan(double a) noexcept { return __builtin_tan(a); }
  static double Asin(double d) noexcept { return __builtin_asin(d); }
  static double Acos(double d) noexcept { return __builtin_acos(d); }
  static double Atan(double d) noexcept { return __builtin_atan(d); }
  static double Atan2(double y, double x) noexcept { return __builtin_atan2(y, x); }
  static double Sinh(double value) noexcept { return __builtin_sinh(value); }
  static double Cosh(double value) noexcept { return __builtin_cosh(value); }
  static double Tanh(double value) noexcept { return __builtin_tanh(value); }
};

}  // namespace usql

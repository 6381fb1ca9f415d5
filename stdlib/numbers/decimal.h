// .NET's decimal arithmetic, to the last digit and trailing zero.
//
// Mantissas that fit 64 bits take the inline paths. Everything else is worked out exactly and rounded once, half
// to even. Functions throw OverflowException and DivideByZeroException where .NET does.
#pragma once

#include <string_view>

#include "stdlib/core/values.h"
#include "stdlib/numbers/digits.h"

namespace usql {

inline constexpr uint32_t kMaxDecimalScale = 28;

constexpr uint32_t scale_of(Decimal value) { return static_cast<uint32_t>(value.meta & Decimal::kScaleMask); }
constexpr bool is_wide(Decimal value) { return (value.meta & Decimal::kWide) != 0; }

// The value times 10^scale.
constexpr Int128 mantissa_of(Decimal value) {
  if (!is_wide(value)) return value.low;
  const Int128 size = Int128{value.meta >> 32} << 64 | static_cast<uint64_t>(value.low);
  return (value.meta & Decimal::kWideNegative) != 0 ? -size : size;
}

constexpr UInt128 wide_magnitude(Int128 value) {
  return value < 0 ? 0 - static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

// The mantissa fits 96 bits, and the scale is at most 28.
constexpr Decimal pack_decimal(Int128 mantissa, uint32_t scale) {
  if (mantissa == static_cast<int64_t>(mantissa)) return {static_cast<int64_t>(mantissa), scale};
  const UInt128 size = wide_magnitude(mantissa);
  const uint64_t flags = Decimal::kWide | (mantissa < 0 ? Decimal::kWideNegative : 0);
  return {static_cast<int64_t>(size), static_cast<uint64_t>(size >> 64) << 32 | flags | scale};
}

// mantissa / 10^scale, rounded to fit. The scale may be negative or above 28.
Decimal make_decimal(Int128 mantissa, int32_t scale);

// `digits` holds only 0 to 9, of any length, and stands for digits / 10^scale. Returns false on overflow.
bool parse_decimal(bool negative, std::string_view digits, int32_t scale, Decimal& result) noexcept;

// Reads `[+|-] [digits] [. digits]` with at least one digit, and nothing else.
bool parse_decimal(std::string_view text, Decimal& result) noexcept;

// As ToString(). May write up to 32 bytes past the end that it returns.
char* write_decimal(char* out, Decimal value) noexcept;

namespace decimal_detail {

Decimal add(Decimal left, Decimal right, bool subtract);
Decimal multiply(Decimal left, Decimal right);
int32_t compare(Decimal left, Decimal right) noexcept;

// Brings two narrow values to the larger scale; false if either is wide or would become so.
USQL_INLINE inline bool align(Decimal& left, Decimal& right) {
  if (left.meta == right.meta) [[likely]]
    return !is_wide(left);
  const auto raise = [](Decimal& value, uint64_t meta) {
    const uint64_t steps = meta - value.meta;
    int64_t raised = 0;
    if (meta > kMaxDecimalScale || steps > 18 ||
        __builtin_mul_overflow(value.low, static_cast<int64_t>(kPowersOfTen[steps]), &raised)) [[unlikely]]
      return false;
    value = {raised, meta};
    return true;
  };
  return left.meta < right.meta ? raise(left, right.meta) : raise(right, left.meta);
}

}  // namespace decimal_detail

inline Decimal add(Decimal left, Decimal right) {
  int64_t sum = 0;
  if (decimal_detail::align(left, right) && !__builtin_add_overflow(left.low, right.low, &sum)) [[likely]]
    return {sum, left.meta};
  return decimal_detail::add(left, right, false);
}

inline Decimal subtract(Decimal left, Decimal right) {
  int64_t difference = 0;
  if (decimal_detail::align(left, right) && !__builtin_sub_overflow(left.low, right.low, &difference)) [[likely]]
    return {difference, left.meta};
  return decimal_detail::add(left, right, true);
}

inline Decimal multiply(Decimal left, Decimal right) {
  int64_t product = 0;
  if ((left.meta | right.meta) >= Decimal::kWide || left.meta + right.meta > kMaxDecimalScale ||
      __builtin_mul_overflow(left.low, right.low, &product)) [[unlikely]]
    return decimal_detail::multiply(left, right);
  // .NET forgets the scale of a zero product when the other factor has more than 32 bits.
  const bool forgets_scale = product == 0 && magnitude(left.low | right.low) >> 32 != 0;
  return {product, forgets_scale ? 0 : left.meta + right.meta};
}

Decimal divide(Decimal left, Decimal right);
Decimal remainder(Decimal left, Decimal right);

constexpr Decimal negate(Decimal value) noexcept { return pack_decimal(-mantissa_of(value), scale_of(value)); }

// -1, 0 or 1.
inline int32_t compare(Decimal left, Decimal right) noexcept {
  if (decimal_detail::align(left, right)) [[likely]]
    return int32_t{left.low > right.low} - int32_t{left.low < right.low};
  return decimal_detail::compare(left, right);
}

// Drops trailing zeros, so that equal values have equal bytes.
Decimal normalize(Decimal value) noexcept;

// Equal for 1.0 and 1.00.
uint64_t hash(Decimal value) noexcept;

enum class Rounding : uint8_t { kHalfEven, kHalfAway, kTowardZero, kDown, kUp };

// Leaves a value that has no more than `scale` decimals as it is.
Decimal round_decimal(Decimal value, uint32_t scale, Rounding rounding) noexcept;

constexpr Decimal to_decimal(int64_t value) noexcept { return {value, 0}; }
constexpr Decimal to_decimal(uint64_t value) noexcept { return pack_decimal(value, 0); }
// These keep 15 and 7 significant digits.
Decimal to_decimal(double value);
Decimal to_decimal(float value);

// Each is the double nearest to the power, which repeated multiplication would not give.
inline constexpr double kRealPowersOfTen[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                              1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
                                              1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28};

inline double to_double(Decimal value) noexcept {
  if (!is_wide(value)) [[likely]]
    return static_cast<double>(value.low) / kRealPowersOfTen[value.meta];
  const double size =
      static_cast<double>(static_cast<uint64_t>(value.low)) + static_cast<double>(value.meta >> 32) * 0x1p64;
  return ((value.meta & Decimal::kWideNegative) != 0 ? -size : size) / kRealPowersOfTen[scale_of(value)];
}

// The whole part.
inline Int128 truncate(Decimal value) noexcept { return mantissa_of(round_decimal(value, 0, Rounding::kTowardZero)); }

// The state of SUM: a 128-bit mantissa at the largest scale seen. All-zero bytes are the empty sum.
// It is exact unless even 128 bits cannot hold that scale; then it drops digits that no result could show.
struct DecimalSum {
  uint64_t low = 0;
  int64_t high = 0;
  uint64_t scale = 0;

  void add(Decimal value) {
    if (value.meta != scale) [[unlikely]] {
      if (is_wide(value) || value.meta < scale || total() != 0) return add_scaled(mantissa_of(value), scale_of(value));
      scale = value.meta;
    }
    // add_scaled leaves room for more narrow values than a job can have rows.
    set_total(total() + value.low);
  }

  void merge(const DecimalSum& other) {
    const auto narrow = static_cast<int64_t>(other.low);
    other.total() == narrow ? add({narrow, other.scale}) : add_scaled(other.total(), other.scale);
  }

  Decimal result() const {
    const auto narrow = static_cast<int64_t>(low);
    return total() == narrow ? Decimal{narrow, scale} : make_decimal(total(), static_cast<int32_t>(scale));
  }

 private:
  Int128 total() const { return static_cast<Int128>(static_cast<UInt128>(high) << 64 | low); }
  void set_total(Int128 total) {
    low = static_cast<uint64_t>(total);
    high = static_cast<int64_t>(total >> 64);
  }
  void add_scaled(Int128 mantissa, uint64_t its_scale);
};

}  // namespace usql

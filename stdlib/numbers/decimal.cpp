// The exact paths of decimal arithmetic, on integers of up to 192 bits.
#include "stdlib/numbers/decimal.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "stdlib/core/exception.h"
#include "stdlib/core/hash.h"
#include "stdlib/text/ascii.h"

namespace usql {
namespace {

constexpr UInt128 kMantissaLimit = UInt128{1} << 96;
constexpr auto kMaxScale = static_cast<int32_t>(kMaxDecimalScale);

[[noreturn]] void throw_result_overflow() { throw_overflow("the result", "a Decimal"); }

Int128 with_sign(bool negative, UInt128 size) { return static_cast<Int128>(negative ? 0 - size : size); }
UInt128 size_of(Decimal value) { return wide_magnitude(mantissa_of(value)); }
bool is_negative(Decimal value) { return mantissa_of(value) < 0; }

// `rest` is less than the divisor, and is the upper half of the dividend; it becomes the remainder. The compiler would
// call its library for this.
uint64_t divide_step(uint64_t& rest, uint64_t lower, uint64_t divisor) {
  asm("divq %2" : "+a"(lower), "+d"(rest) : "r"(divisor) : "cc");
  return lower;
}

// An unsigned integer that holds the product of two mantissas.
struct Big {
  UInt128 upper = 0;
  uint64_t lower = 0;

  static Big of(UInt128 value) { return {value >> 64, static_cast<uint64_t>(value)}; }

  static Big product(UInt128 left, UInt128 right) {
    const UInt128 left_low = static_cast<uint64_t>(left);
    const UInt128 bottom = left_low * static_cast<uint64_t>(right);
    return {(bottom >> 64) + left_low * (right >> 64) + (left >> 64) * right, static_cast<uint64_t>(bottom)};
  }

  auto operator<=>(const Big&) const = default;
  Big operator+(Big other) const { return {upper + other.upper + (lower + other.lower < lower), lower + other.lower}; }
  Big operator-(Big other) const { return {upper - other.upper - (lower < other.lower), lower - other.lower}; }

  // Returns the remainder.
  uint64_t divide(uint64_t divisor) {
    auto rest = static_cast<uint64_t>(upper >> 64);
    const uint64_t top = rest < divisor ? 0 : divide_step(rest = 0, static_cast<uint64_t>(upper >> 64), divisor);
    upper = UInt128{top} << 64 | divide_step(rest, static_cast<uint64_t>(upper), divisor);
    lower = divide_step(rest, lower, divisor);
    return rest;
  }

  int excess_bits() const {
    const UInt128 excess = upper >> 32;
    const auto top = static_cast<uint64_t>(excess >> 64);
    return static_cast<int>(top != 0 ? 64 + std::bit_width(top) : std::bit_width(static_cast<uint64_t>(excess)));
  }
};

// Drops the fewest digits that make the value fit. `inexact` makes an exact half of what is dropped round up.
bool fit(bool negative, Big size, int32_t scale, bool inexact, Decimal& result) {
  uint64_t dropped = 0;
  uint64_t half = 1;
  while (scale > kMaxScale || size.excess_bits() > 0) {
    // 3/10 is just under log10(2), so this never drops too many.
    const int steps = std::clamp(std::max(scale - kMaxScale, size.excess_bits() * 3 / 10), 1, 19);
    inexact |= dropped != 0;
    dropped = size.divide(kPowersOfTen[steps]);
    half = kPowersOfTen[steps] / 2;
    scale -= steps;
  }
  UInt128 mantissa = size.upper << 64 | size.lower;
  if (dropped > half || (dropped == half && (inexact || (mantissa & 1) != 0))) ++mantissa;
  if (mantissa == kMantissaLimit) return fit(negative, Big::of(mantissa), scale, true, result);
  if (mantissa == 0) scale = std::max(scale, 0);
  for (; scale < 0; ++scale) {
    mantissa *= 10;
    if (mantissa >= kMantissaLimit) return false;
  }
  result = pack_decimal(with_sign(negative, mantissa), static_cast<uint32_t>(scale));
  return true;
}

Decimal fit_or_throw(bool negative, Big size, int32_t scale, bool inexact = false) {
  Decimal result;
  if (!fit(negative, size, scale, inexact, result)) throw_result_overflow();
  return result;
}

Big size_at(Decimal value, uint32_t scale) {
  return Big::product(size_of(value), kWidePowersOfTen[scale - scale_of(value)]);
}

// All the digits that fit, in one step. Nothing where that would overflow, or take too great a power of ten.
std::optional<Decimal> divide_narrow(bool negative, uint64_t dividend, uint64_t divisor, int32_t scale) {
  constexpr int kMostSteps = 38;
  // 1233 / 4096 is just under log10(2), so this is the most that fit, or one more.
  const int spare_bits = 95 + std::bit_width(divisor) - std::bit_width(dividend);
  int steps = std::min((spare_bits * 1233 >> 12) + 1, kMaxScale - scale);
  if (steps > kMostSteps || steps + scale <= 0) return std::nullopt;
  steps -= static_cast<int>(Big::product(kWidePowersOfTen[steps], dividend).upper >> 32 >= divisor);
  Big size = Big::product(kWidePowersOfTen[steps], dividend);
  const uint64_t rest = size.divide(divisor);
  const UInt128 mantissa = (size.upper << 64 | size.lower) + (rest + (size.lower & 1) > divisor - rest);
  if (mantissa == kMantissaLimit) return std::nullopt;
  return pack_decimal(with_sign(negative, mantissa), static_cast<uint32_t>(scale + steps));
}

// Takes off kCount zeros if there are so many. Multiplying by the inverse of an odd number undoes multiplying by it.
template <uint32_t kCount>
bool drop_zeros(UInt128& size, uint32_t& scale) {
  constexpr UInt128 kInverse = [] {
    UInt128 inverse = 1;
    for (uint32_t count = 0; count < kCount; ++count) inverse *= ~UInt128{0} / 5 * 4 + 1;
    return inverse;
  }();
  const UInt128 product = size * kInverse;
  const UInt128 quotient = product >> kCount | product << (128 - kCount);
  if (scale < kCount || quotient > ~UInt128{0} / kPowersOfTen[kCount]) return false;
  size = quotient;
  scale -= kCount;
  return true;
}

// Takes digits one at a time, keeping a few more than a mantissa can hold.
struct DigitCollector {
  UInt128 size = 0;
  int64_t scale = 0;

  void add(std::string_view digits) {
    for (char digit : digits) {
      if (size < kWidePowersOfTen[32]) {
        size = size * 10 + static_cast<unsigned>(digit - '0');
      } else {
        // So that what is dropped can still tell a little over a half from a half.
        if (digit != '0' && size % 10 == 0) ++size;
        --scale;
      }
    }
  }

  bool finish(bool negative, Decimal& result) const {
    return fit(negative, Big::of(size), static_cast<int32_t>(std::clamp<int64_t>(scale, -99, 99)), false, result);
  }
};

// .NET scales by a power of ten in floating point, so the last of the `digits` can differ from the printed one.
Decimal from_real(double value, int digits) {
  if (!(std::abs(value) < 0x1p96)) {
    char text[2 * kMaxNumberSize];
    throw_overflow({text, write_shortest(text, value)}, "a Decimal");
  }
  int exponent = 0;
  std::frexp(value, &exponent);
  if (exponent < -94) return {};
  double size = std::abs(value);
  int scale = std::min(digits - 1 - (exponent * 19728 >> 16), kMaxScale);
  if (scale == -1 && size < kRealPowersOfTen[digits]) scale = 0;
  size = scale >= 0 ? size * kRealPowersOfTen[scale] : size / kRealPowersOfTen[-scale];
  if (size < kRealPowersOfTen[digits - 1] && scale < kMaxScale) {
    size *= 10;
    ++scale;
  }
  return normalize(fit_or_throw(value < 0, Big::of(static_cast<uint64_t>(std::nearbyint(size))), scale));
}

}  // namespace

Decimal make_decimal(Int128 mantissa, int32_t scale) {
  return fit_or_throw(mantissa < 0, Big::of(wide_magnitude(mantissa)), scale);
}

bool parse_decimal(bool negative, std::string_view digits, int32_t scale, Decimal& result) noexcept {
  DigitCollector collector{.scale = scale};
  collector.add(digits);
  return collector.finish(negative, result);
}

bool parse_decimal(std::string_view text, Decimal& result) noexcept {
  ascii::Cursor in{text};
  const bool negative = !in.take('+') && in.take('-');
  const std::string_view whole = in.take_while(ascii::is_digit);
  const std::string_view fraction = in.take('.') ? in.take_while(ascii::is_digit) : "";
  if (!in.at_end() || (whole.empty() && fraction.empty())) return false;
  DigitCollector collector{.scale = static_cast<int64_t>(fraction.size())};
  collector.add(whole);
  collector.add(fraction);
  return collector.finish(negative, result);
}

char* write_decimal(char* out, Decimal value) noexcept {
  const uint32_t scale = scale_of(value);
  *out = '-';
  out += is_negative(value);
  if (value.meta - 1 < 7 && magnitude(value.low) < kPowersOfTen[8]) [[likely]] {
    const uint64_t digits = spread_digits(magnitude(value.low));
    char* point = write_spread(out, digits, std::max(count_spread(digits), static_cast<int>(scale) + 1)) - scale;
    *point = '.';
    return write_spread(point + 1, digits, static_cast<int>(scale));
  }
  char* end = is_wide(value) ? write_wide_integer(out, size_of(value)) : write_integer(out, magnitude(value.low));
  if (scale == 0) return end;
  const auto count = static_cast<size_t>(end - out);
  if (count > scale) {
    char* point = end - scale;
    std::memmove(point + 1, point, 32);
    *point = '.';
    return end + 1;
  }
  char digits[32];
  std::memcpy(digits, out, sizeof digits);
  std::memset(out, '0', 32);
  out[1] = '.';
  end = out + 2 + scale;
  std::memcpy(end - count, digits, sizeof digits);
  return end;
}

Decimal decimal_detail::add(Decimal left, Decimal right, bool subtract) {
  const uint32_t scale = std::max(scale_of(left), scale_of(right));
  const Big a = size_at(left, scale);
  const Big b = size_at(right, scale);
  const bool negative = is_negative(left);
  const auto signed_scale = static_cast<int32_t>(scale);
  if (negative == (is_negative(right) != subtract)) return fit_or_throw(negative, a + b, signed_scale);
  return a < b ? fit_or_throw(!negative, b - a, signed_scale) : fit_or_throw(negative, a - b, signed_scale);
}

Decimal decimal_detail::multiply(Decimal left, Decimal right) {
  const auto scale = static_cast<int32_t>(scale_of(left) + scale_of(right));
  const Big product = Big::product(size_of(left), size_of(right));
  const bool small_factors = (size_of(left) | size_of(right)) >> 32 == 0;
  if (small_factors ? scale > kMaxScale + 19 : product == Big{}) return {};
  return fit_or_throw(is_negative(left) != is_negative(right), product, scale);
}

int32_t decimal_detail::compare(Decimal left, Decimal right) noexcept {
  if (is_negative(left) != is_negative(right)) return is_negative(left) ? -1 : 1;
  const uint32_t scale = std::max(scale_of(left), scale_of(right));
  const auto order = size_at(left, scale) <=> size_at(right, scale);
  if (order == 0) return 0;
  return (order < 0) != is_negative(left) ? -1 : 1;
}

// Long division, until it comes out or there is a digit more than fits.
Decimal divide(Decimal left, Decimal right) {
  const UInt128 divisor = size_of(right);
  if (divisor == 0) throw_divide_by_zero();
  const bool negative = is_negative(left) != is_negative(right);
  int32_t scale = static_cast<int32_t>(scale_of(left)) - static_cast<int32_t>(scale_of(right));
  if (!is_wide(left) && !is_wide(right) && magnitude(left.low) % magnitude(right.low) != 0) {
    if (const auto result = divide_narrow(negative, magnitude(left.low), magnitude(right.low), scale))
      return normalize(*result);
  }
  UInt128 quotient = size_of(left) / divisor;
  UInt128 rest = size_of(left) - quotient * divisor;
  if (rest == 0) return fit_or_throw(negative, Big::of(quotient), scale);
  while (rest != 0 && scale <= kMaxScale && quotient < kMantissaLimit) {
    const int steps = std::min((quotient | divisor) >> 64 == 0 ? 19 : 9, kMaxScale + 1 - scale);
    rest *= kPowersOfTen[steps];
    const UInt128 digits = rest / divisor;
    rest -= digits * divisor;
    quotient = quotient * kPowersOfTen[steps] + digits;
    scale += steps;
  }
  return normalize(fit_or_throw(negative, Big::of(quotient), scale, rest != 0));
}

Decimal remainder(Decimal left, Decimal right) {
  if (size_of(right) == 0) throw_divide_by_zero();
  const uint32_t scale = std::max(scale_of(left), scale_of(right));
  if (size_at(left, scale) < size_at(right, scale)) return left;
  const UInt128 divisor = size_of(right) * kWidePowersOfTen[scale - scale_of(right)];
  UInt128 rest = size_of(left) % divisor;
  for (uint32_t at = scale_of(left); at < scale; ++at) rest = rest * 10 % divisor;
  return pack_decimal(with_sign(is_negative(left), rest), scale);
}

Decimal normalize(Decimal value) noexcept {
  if (is_wide(value)) {
    UInt128 size = size_of(value);
    uint32_t scale = scale_of(value);
    if (!drop_zeros<1>(size, scale)) return value;
    while (drop_zeros<8>(size, scale)) continue;
    while (drop_zeros<1>(size, scale)) continue;
    return pack_decimal(with_sign(is_negative(value), size), scale);
  }
  for (; value.meta != 0 && value.low % 10 == 0; --value.meta) value.low /= 10;
  return value;
}

uint64_t hash(Decimal value) noexcept {
  value = normalize(value);
  return combine_hashes(static_cast<uint64_t>(value.low), value.meta);
}

Decimal round_decimal(Decimal value, uint32_t scale, Rounding rounding) noexcept {
  if (scale_of(value) <= scale) return value;
  const UInt128 unit = kWidePowersOfTen[scale_of(value) - scale];
  const UInt128 size = size_of(value);
  const UInt128 kept =
      (size | unit) >> 64 == 0 ? static_cast<uint64_t>(size) / static_cast<uint64_t>(unit) : size / unit;
  const UInt128 rest = size - kept * unit;
  const bool negative = is_negative(value);
  bool away = false;
  switch (rounding) {
    case Rounding::kHalfEven: away = rest * 2 + (kept & 1) > unit; break;
    case Rounding::kHalfAway: away = rest * 2 >= unit; break;
    case Rounding::kTowardZero: break;
    case Rounding::kDown: away = rest != 0 && negative; break;
    case Rounding::kUp: away = rest != 0 && !negative; break;
  }
  return pack_decimal(with_sign(negative, kept + away), scale);
}

Decimal to_decimal(double value) { return from_real(value, 15); }
Decimal to_decimal(float value) { return from_real(value, 7); }

void DecimalSum::add_scaled(Int128 mantissa, uint64_t its_scale) {
  constexpr UInt128 kLimit = UInt128{1} << 125;
  const auto rescale = [](Int128 value, uint64_t from, uint64_t to, Int128& result) {
    if (to < from) {
      const UInt128 unit = kWidePowersOfTen[from - to];
      result = with_sign(value < 0, (wide_magnitude(value) + unit / 2) / unit);
      return true;
    }
    UInt128 size = 0;
    if (__builtin_mul_overflow(wide_magnitude(value), kWidePowersOfTen[to - from], &size)) return false;
    result = with_sign(value < 0, size);
    return size < kLimit;
  };
  for (uint64_t target = std::max(scale, its_scale);; --target) {
    Int128 mine = 0;
    Int128 other = 0;
    if (rescale(total(), scale, target, mine) && rescale(mantissa, its_scale, target, other)) {
      scale = target;
      return set_total(mine + other);
    }
    if (target == 0) throw_result_overflow();
  }
}

}  // namespace usql

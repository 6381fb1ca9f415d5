// Floats and doubles of more than eight characters, or with an exponent.
#pragma once

#include <cmath>

#include "runtime/formats/text/words.h"
#include "stdlib/numbers/decimal.h"

namespace usql::rt {

// The nearest to mantissa * 10^exponent; or NaN if that is infinite, and in the rare case that it takes more to tell.
template <class Real>
[[gnu::const]] Real nearest_real(int64_t mantissa, int64_t exponent);

// A negative power of ten lies from `factor` to `factor + 1`, times 2^(exponent - 64). The factor's top bit is clear.
struct Reciprocal {
  uint64_t factor;
  int64_t exponent;
};

inline constexpr auto kReciprocals = [] {
  std::array<Reciprocal, 28> all{};
  uint64_t fives = 1;
  for (int scale = 0; Reciprocal& each : all) {
    const int bits = 62 + static_cast<int>(std::bit_width(fives - 1));
    each = {static_cast<uint64_t>((UInt128{1} << bits) / fives), 64 - bits - scale++};
    fives *= 5;
  }
  return all;
}();

// As nearest_real. Scaled by a power of two, the value lies from `least` to `least + 2`, and nearly always both ends
// round alike. They do not for zero, or close to halfway between two reals.
template <class Real>
USQL_INLINE inline Real scaled_down(const words::AnyNumber& number, int64_t scale) {
  if (static_cast<uint64_t>(scale) < kReciprocals.size()) [[likely]] {
    const int shift = std::countl_zero(number.magnitude | 1);
    const Reciprocal& by = kReciprocals[scale];
    const auto least = static_cast<int64_t>(UInt128{number.magnitude << shift} * by.factor >> 64);
    const auto power = std::bit_cast<double>((uint64_t{number.is_negative} << 11 | (1023 + by.exponent - shift)) << 52);
    if (const auto rounded = static_cast<Real>(least); rounded >= static_cast<Real>(least + 2)) [[likely]]
      return static_cast<Real>(rounded * power);
  }
  return nearest_real<Real>(number.mantissa(), -scale);
}

// A plain number, which may have an exponent; else NaN.
template <class Real>
[[gnu::noinline, gnu::pure]] Real read_binary(const char* text, uint32_t size) {
  int64_t exponent = 0;
  if (const uint32_t marks = block::mask((*block::at(text) | 0x20) == 'e') & block::first(size)) {
    const auto mark = static_cast<uint32_t>(std::countr_zero(marks));
    const uint32_t start = mark + 1 + (mark + 2 < size && text[mark + 1] == '+' && text[mark + 2] != '-');
    if (!words::read_integer(text + start, size - start, exponent)) return NAN;
    size = mark;
  }
  const words::AnyNumber number = words::read_any<true>(text, size);
  return number.is_valid ? scaled_down<Real>(number, number.scale - exponent) : NAN;
}

}  // namespace usql::rt

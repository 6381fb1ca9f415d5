// Numbers as digits. Each writer returns the end of its text, and may write up to 32 bytes past that end.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace usql {

using Int128 = __int128;
using UInt128 = unsigned __int128;

// No writer of an integer, a double or a decimal gives more characters.
inline constexpr size_t kMaxNumberSize = 32;

template <class Number, size_t kCount>
constexpr std::array<Number, kCount> powers_of_ten() {
  std::array<Number, kCount> powers{1};
  for (size_t i = 1; i < kCount; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}

inline constexpr auto kPowersOfTen = powers_of_ten<uint64_t, 20>();
inline constexpr auto kWidePowersOfTen = powers_of_ten<UInt128, 39>();

constexpr uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

// The four digits of each value below 10^4, one to a byte, the first in the low byte. Working them out takes a chain of
// multiplications that is slower than a load from the second-level cache.
extern const std::array<uint32_t, 10000> kFourDigits;

// Likewise, the eight digits of a value below 10^8.
inline uint64_t spread_digits(uint64_t value) {
  const auto narrow = static_cast<uint32_t>(value);
  return kFourDigits[narrow / 10000] | uint64_t{kFourDigits[narrow % 10000]} << 32;
}

// Writes the last `count` of the spread digits, from 1 to 8.
inline char* write_spread(char* out, uint64_t digits, int count) {
  const uint64_t text = (digits | 0x3030303030303030) >> (64 - 8 * count);
  std::memcpy(out, &text, sizeof text);
  return out + count;
}

// Exactly `count` digits, from 1 to 8, of a value below 10^8.
inline char* write_digits(char* out, uint64_t value, int count) {
  return write_spread(out, spread_digits(value), count);
}

inline char* write_two_digits(char* out, uint32_t value) {
  const auto text = static_cast<uint16_t>(kFourDigits[value] >> 16 | 0x3030);
  std::memcpy(out, &text, sizeof text);
  return out + 2;
}

// How many of the spread digits follow the leading zeros; at least one.
inline int count_spread(uint64_t digits) { return 8 - std::countr_zero(digits | uint64_t{1} << 56) / 8; }

// A value of more than eight digits.
char* write_long_integer(char* out, uint64_t value) noexcept;

[[gnu::always_inline]] inline char* write_integer(char* out, uint64_t value) {
  if (value >= kPowersOfTen[8]) [[unlikely]]
    return write_long_integer(out, value);
  const uint64_t digits = spread_digits(value);
  return write_spread(out, digits, count_spread(digits));
}

inline char* write_integer(char* out, int64_t value) {
  *out = '-';
  return write_integer(out + (value < 0), magnitude(value));
}

char* write_wide_integer(char* out, UInt128 value);

// The fewest digits that read back as `value`: 0.1, 2, 1E-05, 1E+15 (1E+07 for a float), NaN, -Infinity.
char* write_shortest(char* out, double value);
char* write_shortest(char* out, float value);

// A positive number as digits * 10^exponent, with no trailing zero in `digits`.
struct ShortestDigits {
  uint64_t digits;
  int exponent;
};

// `value` is finite and not zero; its sign is ignored.
ShortestDigits shortest_digits(double value);
ShortestDigits shortest_digits(float value);

}  // namespace usql

// The shortest text of a double or float: fmt finds the digits, and this file lays them out as .NET does.
#include "stdlib/numbers/digits.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

namespace usql {
namespace {

char* write_text(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

// Opens a gap for the point after `whole` digits, which at most 16 follow.
void insert_point(char* digits, int whole) {
  std::memmove(digits + whole + 1, digits + whole, 16);
  digits[whole] = '.';
}

template <class Real>
char* lay_out(char* out, Real value, int most_whole_digits) {
  if (value == 0) return write_text(out, "0");
  if (std::isnan(value)) return write_text(out, "NaN");
  *out = '-';
  out += value < 0;
  if (std::isinf(value)) return write_text(out, "Infinity");

  const auto [digits, exponent] = shortest_digits(value);
  char* end = write_integer(out, digits);
  const int count = static_cast<int>(end - out);
  const int whole = count + exponent;
  if (whole > most_whole_digits || whole < -3) {
    if (count > 1) {
      insert_point(out, 1);
      ++end;
    }
    end = write_text(end, whole > 0 ? "E+" : "E-");
    const auto power = static_cast<uint64_t>(std::abs(whole - 1));
    return write_digits(end, power, power < 100 ? 2 : 3);
  }
  if (exponent >= 0) {
    std::memset(end, '0', 16);
    return end + exponent;
  }
  if (whole > 0) {
    insert_point(out, whole);
    return end + 1;
  }
  write_text(out, "0.000");
  return write_integer(out + 2 - whole, digits);
}

template <class Real>
ShortestDigits find_digits(Real value) {
  const auto found = fmt::detail::dragonbox::to_decimal(std::abs(value));
  ShortestDigits result{found.significand, found.exponent};
  for (; result.digits % 10 == 0; result.digits /= 10) ++result.exponent;
  return result;
}

}  // namespace

constinit const std::array<uint32_t, 10000> kFourDigits = [] {
  std::array<uint32_t, 10000> table{};
  for (uint32_t value = 1; value < table.size(); ++value) table[value] = table[value / 10] >> 8 | value % 10 << 24;
  return table;
}();

ShortestDigits shortest_digits(double value) { return find_digits(value); }
ShortestDigits shortest_digits(float value) { return find_digits(value); }

// Most doubles in files were read from a few decimal places. No two numbers of up to 15 digits have the same double,
// so if one with eight places reads back as the value, it is the shortest once its trailing zeros are gone.
char* write_shortest(char* out, double value) {
  constexpr uint64_t kScale = kPowersOfTen[8];
  const double size = std::abs(value);
  if (!(size >= 1e-4 && size < 1e7)) return lay_out(out, value, 15);
  // Adding 2^52 rounds to a whole number.
  const auto scaled = static_cast<uint64_t>(static_cast<int64_t>(size * kScale + 0x1p52 - 0x1p52));
  if (static_cast<double>(static_cast<int64_t>(scaled)) / kScale != size) return lay_out(out, value, 15);
  *out = '-';
  out = write_integer(out + (value < 0), scaled / kScale);
  *out = '.';
  const uint64_t places = spread_digits(scaled % kScale);
  write_spread(out + 1, places, 8);
  return places == 0 ? out : out + 9 - std::countl_zero(places) / 8;
}

char* write_shortest(char* out, float value) { return lay_out(out, value, 7); }

char* write_long_integer(char* out, uint64_t value) noexcept {
  return write_digits(write_integer(out, value / kPowersOfTen[8]), value % kPowersOfTen[8], 8);
}

char* write_wide_integer(char* out, UInt128 value) {
  if (value >> 64 == 0) return write_integer(out, static_cast<uint64_t>(value));
  const auto last = static_cast<uint64_t>(value % kPowersOfTen[16]);
  out = write_wide_integer(out, value / kPowersOfTen[16]);
  return write_digits(write_digits(out, last / kPowersOfTen[8], 8), last % kPowersOfTen[8], 8);
}

}  // namespace usql

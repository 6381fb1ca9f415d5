// The C++ type behind each ScalarType.
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/abi/job.h"
#include "runtime/formats/text/words.h"
#include "runtime/inline/order.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

constexpr bool is_integer(ScalarType type) { return type >= ScalarType::kByte && type <= ScalarType::kULong; }
constexpr bool is_real(ScalarType type) { return type >= ScalarType::kFloat && type <= ScalarType::kDecimal; }
// These are null by themselves, with no Nullable around them.
constexpr bool is_reference(ScalarType type) { return type == ScalarType::kString || type == ScalarType::kBytes; }

USQL_INLINE constexpr size_t size_of(ScalarType type) { return is_word_sized(type) ? word_bits(type) / 8 : 16; }

// An integer or a char, extended by its sign or by zeros.
USQL_INLINE inline int64_t load_integer(ScalarType type, const void* value) {
  const bool is_signed = is_signed_integer(type);
  switch (size_of(type)) {
    case 1: return is_signed ? int64_t{load<int8_t>(value)} : int64_t{load<uint8_t>(value)};
    case 2: return is_signed ? int64_t{load<int16_t>(value)} : int64_t{load<uint16_t>(value)};
    case 4: return is_signed ? int64_t{load<int32_t>(value)} : int64_t{load<uint32_t>(value)};
    default: return load<int64_t>(value);
  }
}

// Returns false if the type cannot hold the number. An unsigned type takes no minus sign, not even before 0.
USQL_INLINE inline bool store_integer(ScalarType type, int64_t number, bool has_minus, void* value) {
  std::memcpy(value, &number, size_of(type));
  return load_integer(type, value) == number && (is_signed_integer(type) || !has_minus);
}

// The nearest to mantissa * 10^exponent; or NaN if that is infinite, and in the rare case that it takes more to tell.
template <class Real>
[[gnu::const]] Real nearest_real(int64_t mantissa, int64_t exponent);

// Where both parts are exact in the type, the one rounding of the division gives the nearest value.
template <class Real>
USQL_INLINE inline bool divides_exactly(int64_t mantissa, uint64_t scale) {
  return magnitude(mantissa) <= uint64_t{1} << std::numeric_limits<Real>::digits &&
         scale <= (sizeof(Real) == 8 ? 22 : 10);
}

template <class Real>
USQL_INLINE inline Real scaled_down(int64_t mantissa, uint64_t scale) {
  return static_cast<Real>(mantissa) / static_cast<Real>(kRealPowersOfTen[scale]);
}

// A plain number times 10^exponent; else NaN.
template <class Real>
[[gnu::noinline, gnu::pure]] Real read_scaled(const char* text, uint32_t size, int64_t exponent) {
  const words::AnyNumber number = words::read_any<true>(text, size);
  if (!number.is_valid) return NAN;
  exponent -= number.scale;
  // Whether sixteen digits or more are exact cannot be foreseen.
  return size <= 16 && divides_exactly<Real>(number.mantissa, -exponent)
             ? scaled_down<Real>(number.mantissa, -exponent)
             : nearest_real<Real>(number.mantissa, exponent);
}

// A plain number, which may have an exponent; else NaN.
template <class Real>
[[gnu::noinline, gnu::pure]] Real read_binary(const char* text, uint32_t size) {
  const uint32_t marks = block::mask((*block::at(text) | 0x20) == 'e') & block::first(size);
  if (marks == 0) return read_scaled<Real>(text, size, 0);
  const auto mark = static_cast<uint32_t>(std::countr_zero(marks));
  const uint32_t start = mark + 1 + (mark + 2 < size && text[mark + 1] == '+' && text[mark + 2] != '-');
  int64_t exponent = 0;
  return words::read_integer(text + start, size - start, exponent) ? read_scaled<Real>(text, mark, exponent) : NAN;
}

template <bool kMayHavePoint>
[[gnu::noinline, gnu::pure]] words::AnyNumber read_exact(const char* text, uint32_t size) {
  return words::read_any<kMayHavePoint>(text, size);
}

// Returns false if a float cannot be had so simply. The number has up to eight characters, unless it is a decimal.
USQL_INLINE inline bool store_real(ScalarType type, int64_t mantissa, uint32_t scale, void* value) {
  if (type == ScalarType::kDecimal) store(value, Decimal{mantissa, scale});
  if (type == ScalarType::kDouble) store(value, scaled_down<double>(mantissa, scale));
  if (type == ScalarType::kFloat) store(value, scaled_down<float>(mantissa, scale));
  return type != ScalarType::kFloat || divides_exactly<float>(mantissa, scale);
}

template <class Real>
USQL_INLINE inline bool store_binary(const char* text, uint32_t size, void* value) {
  store(value, read_binary<Real>(text, size));
  return !std::isnan(load<Real>(value));
}

// An integer or a real in its plainest spelling. A quote, if one may come first, comes last too.
USQL_INLINE inline bool read_plain_number(ScalarType type, const char* text, uint32_t size, void* value,
                                          bool may_be_quoted = false) {
  int64_t mantissa = 0;
  uint32_t scale = 0;
  if (size > 8 || !(is_real(type) ? words::read_fixed(text, size, mantissa, scale)
                                  : words::read_integer(text, size, mantissa))) [[unlikely]] {
    if (may_be_quoted && text[0] == '"') {
      ++text;
      size -= 2;
    }
    if (type == ScalarType::kDouble) return store_binary<double>(text, size, value);
    if (type == ScalarType::kFloat) return store_binary<float>(text, size, value);
    const words::AnyNumber number = is_real(type) ? read_exact<true>(text, size) : read_exact<false>(text, size);
    if (!number.is_valid) return false;
    mantissa = number.mantissa;
    scale = number.scale;
  }
  return is_real(type) ? store_real(type, mantissa, scale, value)
                       : store_integer(type, mantissa, text[0] == '-', value);
}

}  // namespace usql::rt

// The C++ type behind each ScalarType.
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/abi/job.h"
#include "runtime/formats/text/reals.h"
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

template <bool kMayHavePoint>
[[gnu::noinline, gnu::pure]] words::AnyNumber read_exact(const char* text, uint32_t size) {
  return words::read_any<kMayHavePoint>(text, size);
}

// Returns false if a float cannot be had so simply. The number has up to eight characters, unless it is a decimal.
// Where both parts are exact in the type, the one rounding of the division gives the nearest value.
USQL_INLINE inline bool store_real(ScalarType type, int64_t mantissa, uint32_t scale, void* value) {
  if (type == ScalarType::kDecimal) store(value, Decimal{mantissa, scale});
  if (type == ScalarType::kDouble) store(value, static_cast<double>(mantissa) / kRealPowersOfTen[scale]);
  if (type == ScalarType::kFloat)
    store(value, static_cast<float>(mantissa) / static_cast<float>(kRealPowersOfTen[scale]));
  return type != ScalarType::kFloat || magnitude(mantissa) <= uint64_t{1} << std::numeric_limits<float>::digits;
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
    mantissa = number.mantissa();
    scale = number.scale;
  }
  return is_real(type) ? store_real(type, mantissa, scale, value)
                       : store_integer(type, mantissa, text[0] == '-', value);
}

}  // namespace usql::rt

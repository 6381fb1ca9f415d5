// The C++ type behind each ScalarType.
#pragma once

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

// The nearest to mantissa / 10^scale; or NaN in the rare case where that takes more digits to tell.
template <class Real>
[[gnu::const]] Real nearest_real(int64_t mantissa, uint32_t scale);

// Where both parts are exact in the type, the one rounding of the division gives the nearest value.
template <class Real, uint32_t kExactScale>
USQL_INLINE inline bool store_binary(int64_t mantissa, uint32_t scale, void* value) {
  if (magnitude(mantissa) <= uint64_t{1} << std::numeric_limits<Real>::digits && scale <= kExactScale) [[likely]] {
    store(value, static_cast<Real>(mantissa) / static_cast<Real>(kRealPowersOfTen[scale]));
    return true;
  }
  store(value, nearest_real<Real>(mantissa, scale));
  return !__builtin_isnan(load<Real>(value));
}

USQL_INLINE inline bool store_real(ScalarType type, int64_t mantissa, uint32_t scale, void* value) {
  if (type == ScalarType::kDouble) return store_binary<double, 22>(mantissa, scale, value);
  if (type == ScalarType::kFloat) return store_binary<float, 10>(mantissa, scale, value);
  store(value, Decimal{mantissa, scale});
  return true;
}

// An integer or a real in its plainest spelling. A quote, if one may come first, comes last too.
USQL_INLINE inline bool read_plain_number(ScalarType type, const char* text, uint32_t size, void* value,
                                          bool may_be_quoted = false) {
  int64_t mantissa = 0;
  uint32_t scale = 0;
  if (!(is_real(type) ? words::read_fixed(text, size, mantissa, scale) : words::read_integer(text, size, mantissa)))
      [[unlikely]] {
    if (may_be_quoted && text[0] == '"') {
      ++text;
      size -= 2;
    }
    const words::AnyNumber number =
        is_real(type) ? words::read_any<true>(text, size) : words::read_any<false>(text, size);
    if (!number.is_valid) return false;
    mantissa = number.mantissa;
    scale = number.scale;
  }
  return is_real(type) ? store_real(type, mantissa, scale, value)
                       : store_integer(type, mantissa, text[0] == '-', value);
}

}  // namespace usql::rt

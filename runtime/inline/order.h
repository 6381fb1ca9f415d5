// The values of at most 8 bytes as unsigned words that compare as the values sort. Equal values have equal words,
// so hashing, comparing, sort keys, MIN and MAX all go through this one mapping.
#pragma once

#include <bit>
#include <limits>

#include "runtime/abi/job.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

constexpr bool is_word_sized(ScalarType type) { return type != ScalarType::kDecimal && type < ScalarType::kGuid; }

constexpr bool is_signed_integer(ScalarType type) {
  return type == ScalarType::kSByte || type == ScalarType::kShort || type == ScalarType::kInt ||
         type == ScalarType::kLong;
}

constexpr uint32_t word_bits(ScalarType type) {
  using enum ScalarType;
  return type <= kSByte ? 8 : type <= kUShort || type == kChar ? 16 : type <= kUInt || type == kFloat ? 32 : 64;
}

constexpr uint64_t top_bit(ScalarType type) { return uint64_t{1} << (word_bits(type) - 1); }

USQL_INLINE inline uint64_t load_word(ScalarType type, const void* value) {
  const uint32_t bits = word_bits(type);
  return bits == 8    ? load<uint8_t>(value)
         : bits == 16 ? load<uint16_t>(value)
         : bits == 32 ? load<uint32_t>(value)
                      : load<uint64_t>(value);
}

// NaN is lowest, and -0 is 0.
template <class Real, class Word>
USQL_INLINE inline uint64_t real_order_word(const void* value) {
  const Real real = load<Real>(value);
  const auto bits = std::bit_cast<std::make_signed_t<Word>>(real + Real{0});
  const auto word =
      static_cast<Word>(bits ^ ((bits >> (8 * sizeof(Word) - 1)) | std::numeric_limits<decltype(bits)>::min()));
  return __builtin_isnan(real) ? 0 : word;
}

USQL_INLINE inline uint64_t order_word(ScalarType type, const void* value) {
  if (type == ScalarType::kDouble) return real_order_word<double, uint64_t>(value);
  if (type == ScalarType::kFloat) return real_order_word<float, uint32_t>(value);
  if (type == ScalarType::kDateTime) return load<uint64_t>(value) << 2;
  return load_word(type, value) ^ (is_signed_integer(type) ? top_bit(type) : 0);
}

// Writes 8 bytes. A DateTime takes its Kind from the two lowest bits.
USQL_INLINE inline void store_from_order_word(ScalarType type, uint64_t word, void* value) {
  const bool is_real = type == ScalarType::kDouble || type == ScalarType::kFloat;
  if (type == ScalarType::kDateTime) word = std::rotr(word, 2);
  if (is_real && (word & top_bit(type)) == 0) return store(value, ~word);
  store(value, is_real || is_signed_integer(type) ? word ^ top_bit(type) : word);
}

}  // namespace usql::rt

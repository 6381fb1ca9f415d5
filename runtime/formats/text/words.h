// Numbers and ISO dates, read eight characters at a time with no branch on sign or length.
//
// Each function reads whole words past the end of its text, and returns false for anything but the plainest
// spelling; the general parsers then decide. The first character of a word is its low byte.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "stdlib/text/bytes.h"
#include "stdlib/time/calendar.h"

namespace usql::rt::words {

constexpr uint64_t repeated(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

inline constexpr uint64_t kZeros = repeated('0');
inline constexpr uint64_t kHighBits = repeated(0x80);
// Added to a byte, this sets its high bit unless the byte is from 0 to 9.
inline constexpr uint64_t kAboveNine = repeated(0x76);

USQL_INLINE inline bool are_digits(uint64_t digits, uint64_t bias = kAboveNine) {
  return (((digits + bias) | digits) & kHighBits) == 0;
}

// Each byte becomes the two-digit number that starts there.
USQL_INLINE inline uint64_t pairs_of(uint64_t digits) { return digits * 10 + (digits >> 8); }

// Joins neighbours into pairs, fours and then all eight, with one multiplication each.
USQL_INLINE inline uint64_t value_of(uint64_t digits) {
  const uint64_t pairs = pairs_of(digits) & 0x00FF00FF00FF00FF;
  const uint64_t fours = (pairs * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
  return fours * (10000 * 0x100000000 + 1) >> 32;
}

// Up to eight characters as digit values, behind leading zeros. A minus sign becomes one more zero.
struct Digits {
  uint64_t values;
  uint64_t is_negative;

  USQL_INLINE static Digits at(const char* text, uint32_t size) {
    const uint64_t word = load<uint64_t>(text) ^ kZeros;
    const uint64_t is_negative = static_cast<uint8_t>(word) == ('-' ^ '0');
    return {(word ^ (-is_negative & ('-' ^ '0'))) << (-size * 8 & 63), is_negative};
  }

  USQL_INLINE int64_t signed_value(uint64_t magnitude) const {
    return static_cast<int64_t>((magnitude ^ -is_negative) + is_negative);
  }

  // Takes out the first point, moving the digits before it up by one. Returns its byte's low bit, or 0.
  USQL_INLINE uint64_t remove_point() {
    const uint64_t others = values ^ repeated('.' ^ '0');
    const uint64_t zeros = (others - repeated(1)) & ~others & kHighBits;
    const uint64_t point = (zeros & -zeros) >> 7;
    values += (values & (point - (point != 0))) * 255 - point * ('.' ^ '0');
    return point;
  }
};

// How many characters of a word follow its point.
USQL_INLINE inline uint32_t places_after(uint64_t point) { return std::countl_zero(point) / 8 & 7; }

// `[-] digits`, in 1 to 8 characters.
USQL_INLINE inline bool read_integer(const char* text, uint32_t size, int64_t& value) {
  const Digits digits = Digits::at(text, size);
  value = digits.signed_value(value_of(digits.values));
  return size <= 8 && size > digits.is_negative && are_digits(digits.values);
}

// `[-] [digits] [. [digits]]` with a digit somewhere, in 1 to 8 characters.
USQL_INLINE inline bool read_fixed(const char* text, uint32_t size, int64_t& mantissa, uint32_t& scale) {
  Digits digits = Digits::at(text, size);
  const uint64_t point = digits.remove_point();
  mantissa = digits.signed_value(value_of(digits.values));
  scale = places_after(point);
  return size <= 8 && size > digits.is_negative + (point != 0) && are_digits(digits.values);
}

struct AnyNumber {
  uint64_t magnitude;
  uint32_t scale;
  bool is_negative;
  bool is_valid;

  USQL_INLINE int64_t mantissa() const { return Digits{0, is_negative}.signed_value(magnitude); }
};

inline constexpr uint32_t kLongestNumber = 24;

// Turns digits that were read with zeros after them, to fill three words, into their own value. Dividing by a power of
// ten is a shift and a product, since nothing remains.
struct Alignment {
  struct Scaling {
    uint64_t shift;
    uint64_t factor;

    // By 10^exponent.
    static constexpr Scaling by(int exponent) {
      constexpr uint64_t kFifth = 0xCCCCCCCCCCCCCCCD;
      Scaling scaling{static_cast<uint64_t>(std::max(-exponent, 0)), 1};
      for (int step = 0; step < std::max(exponent, -exponent); ++step) scaling.factor *= exponent < 0 ? kFifth : 10;
      return scaling;
    }
    USQL_INLINE uint64_t operator()(uint64_t value) const { return (value >> shift) * factor; }
  };

  Scaling head;  // The first two words.
  Scaling tail;
  uint64_t head_limit;
};

// By the number of digits.
inline constexpr auto kAlignments = [] {
  std::array<Alignment, kLongestNumber + 1> all{};
  for (int count = 0; Alignment& each : all) {
    each = {Alignment::Scaling::by(count - 16), Alignment::Scaling::by(count - 24), INT64_MAX};
    if (count++ > 16) each.head_limit /= each.head.factor;
  }
  return all;
}();

// As read_fixed, in up to kLongestNumber characters.
USQL_INLINE inline AnyNumber read_long_fixed(const char* text, uint32_t size) {
  using Ones = uint8_t __attribute__((vector_size(block::kSize)));
  using Pairs = uint16_t __attribute__((vector_size(block::kSize)));
  using Fours = uint32_t __attribute__((vector_size(block::kSize)));
  using Eights = uint64_t __attribute__((vector_size(block::kSize)));
  const bool is_negative = text[0] == '-';
  const auto point = static_cast<uint32_t>(std::countr_zero(block::equal(text, '.') | 1U << size));
  const uint32_t count = size - (point < size);
  const block::AlignedBytes is_whole = *block::at(block::ones(point));
  const block::AlignedBytes joined = (*block::at(text) & is_whole) | (*block::at(text + 1) & ~is_whole);
  // A minus sign becomes a zero.
  const block::AlignedBytes is_digit = *block::at(block::ones(count)) & ~*block::at(block::ones(is_negative));
  const auto digits = reinterpret_cast<Ones>((joined ^ '0') & is_digit);
  const Pairs pairs = reinterpret_cast<Pairs>(digits) * (10 * 0x100 + 1) >> 8;
  const auto fours = reinterpret_cast<Eights>(reinterpret_cast<Fours>(pairs) * (100 * 0x10000 + 1) >> 16);
  const Eights eights = (fours & 0xFFFFFFFF) * 10000 + (fours >> 32);
  const uint64_t head = eights[0] * 100'000'000 + eights[1];
  const Alignment& alignment = kAlignments[count];
  return {alignment.head(head) + alignment.tail(eights[2]), count - point, is_negative,
          block::mask(reinterpret_cast<block::AlignedBytes>(digits > 9)) == 0 && head < alignment.head_limit &&
              count > is_negative};
}

// As read_integer, in more characters than one word fewer would hold.
template <uint32_t kWords>
USQL_INLINE inline AnyNumber read_long_integer(const char* text, uint32_t size) {
  const Digits head = Digits::at(text, size - 8 * (kWords - 1));
  uint64_t magnitude = value_of(head.values);
  // Anything from 922 * 10^16 on is left to the general parser.
  bool is_valid = are_digits(head.values) && size > head.is_negative && (kWords < 3 || magnitude < 922);
  for (size_t left = kWords - 1; left != 0; --left) {
    const uint64_t digits = load<uint64_t>(text + size - 8 * left) ^ kZeros;
    is_valid &= are_digits(digits);
    magnitude = magnitude * 100'000'000 + value_of(digits);
  }
  return {magnitude, 0, head.is_negative != 0, is_valid};
}

// Either kind, in up to kLongestNumber characters.
template <bool kMayHavePoint>
USQL_INLINE inline AnyNumber read_any(const char* text, uint32_t size) {
  if (size > kLongestNumber) return {};
  if (kMayHavePoint) return read_long_fixed(text, size);
  if (size <= 8) return read_long_integer<1>(text, size);
  return size <= 16 ? read_long_integer<2>(text, size) : read_long_integer<3>(text, size);
}

// A word of text against a shape such as "00:00:00", in which each 0 stands for a digit.
struct Shape {
  uint64_t characters = 0;
  uint64_t bias = 0;

  consteval Shape(const char (&shape)[9]) {
    for (int i = 0; i < 8; ++i) {
      characters |= uint64_t{static_cast<uint8_t>(shape[i])} << 8 * i;
      bias |= uint64_t{shape[i] == '0' ? 0x76U : 0x7FU} << 8 * i;
    }
  }

  USQL_INLINE bool read(const char* text, uint64_t& pairs) const {
    const uint64_t digits = load<uint64_t>(text) ^ characters;
    pairs = pairs_of(digits);
    return are_digits(digits, bias);
  }
};

USQL_INLINE inline int32_t byte_at(uint64_t word, int index) { return static_cast<uint8_t>(word >> 8 * index); }

// "yyyy-MM-dd". Leaves 29 February to the general parser, so that the length of a month needs no branch.
USQL_INLINE inline bool read_date(const char* text, int64_t& ticks) {
  // Two bits a month, from bit 2: how many days it has beyond 28.
  constexpr uint32_t kExtraDays = 0x3BBEECC;
  uint64_t head = 0;
  uint64_t tail = 0;
  if (!Shape("0000-00-").read(text, head) || !Shape("00-00-00").read(text + 2, tail)) return false;
  const int32_t year = byte_at(head, 0) * 100 + byte_at(head, 2);
  const int32_t month = byte_at(head, 5);
  const int32_t day = byte_at(tail, 6);
  if (year == 0 || static_cast<uint32_t>(month - 1) >= 12) return false;
  ticks = date_ticks(year, month, day);
  return static_cast<uint32_t>(day - 1) < 28 + (kExtraDays >> 2 * month & 3);
}

// "yyyy-MM-dd", alone or with " HH:mm:ss" or "THH:mm:ss".
USQL_INLINE inline bool read_date_time(const char* text, uint32_t size, int64_t& ticks) {
  if (!read_date(text, ticks)) return false;
  if (size == 10) return true;
  uint64_t time = 0;
  if (size != 19 || (text[10] != ' ' && text[10] != 'T') || !Shape("00:00:00").read(text + 11, time)) return false;
  ticks += time_ticks(byte_at(time, 0), byte_at(time, 3), byte_at(time, 6));
  return is_valid_time(byte_at(time, 0), byte_at(time, 3), byte_at(time, 6));
}

}  // namespace usql::rt::words

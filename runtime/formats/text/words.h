// Numbers and ISO dates, read eight characters at a time with no branch on sign or length.
//
// Each function reads whole words past the end of its text, and returns false for anything but the plainest
// spelling; the general parsers then decide. The first character of a word is its low byte.
#pragma once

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
  int64_t mantissa;
  uint32_t scale;
  bool is_valid;
};

// Either of those, in more characters than one word fewer would hold.
template <bool kMayHavePoint, uint32_t kWords>
USQL_INLINE inline AnyNumber read_words(const char* text, uint32_t size) {
  const char* const rest = text + size - 8 * (kWords - 1);
  const Digits head = Digits::at(text, size - 8 * (kWords - 1));
  int64_t magnitude = 0;
  uint32_t scale = 0;
  uint32_t points = 0;
  bool is_valid = true;
#pragma unroll
  for (size_t index = 0; index < kWords; ++index) {
    Digits digits = index == 0 ? head : Digits{load<uint64_t>(rest + 8 * (index - 1)) ^ kZeros, 0};
    const uint64_t point = kMayHavePoint ? digits.remove_point() : 0;
    scale += 8 * points + places_after(point);
    points += point != 0;
    is_valid &= are_digits(digits.values);
    is_valid &= !__builtin_mul_overflow(magnitude, point != 0 ? 10'000'000 : 100'000'000, &magnitude);
    is_valid &= !__builtin_add_overflow(magnitude, value_of(digits.values), &magnitude);
  }
  return {head.signed_value(static_cast<uint64_t>(magnitude)), scale, is_valid && points <= 1};
}

inline constexpr uint32_t kLongestNumber = 24;

// In up to kLongestNumber characters.
template <bool kMayHavePoint>
[[gnu::noinline, gnu::pure]] AnyNumber read_any(const char* text, uint32_t size) {
  if (size <= 8) {
    AnyNumber number{};
    number.is_valid = kMayHavePoint ? read_fixed(text, size, number.mantissa, number.scale)
                                    : read_integer(text, size, number.mantissa);
    return number;
  }
  if (size <= 16) return read_words<kMayHavePoint, 2>(text, size);
  return size <= kLongestNumber ? read_words<kMayHavePoint, 3>(text, size) : AnyNumber{};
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

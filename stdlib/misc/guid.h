// System.Guid.
#pragma once

#include "stdlib/core/value_members.h"

namespace usql {

inline int32_t compare_values(Guid left, Guid right) {
  return left.high != right.high ? compare_values(left.high, right.high) : compare_values(left.low, right.low);
}

inline int32_t hash_code(Guid value) {
  return static_cast<int32_t>(value.high >> 32 ^ value.high ^ (value.low >> 16 & 0xFF000000) ^ (value.low & 0xFF));
}

String format_value(Arena& arena, Memo memo, Guid value, String format, const FormatProvider* provider);

// From a generator that the system seeds, one for each thread.
uint64_t random_bits() noexcept;

struct USQL_MEMBERS("System.Guid") GuidMembers : ValueMembers<Guid> {
  static constexpr Guid Empty{};

  static Guid New(String g) { return Parse(g); }
  static Guid New(Array<uint8_t> b);
  static Guid New(int32_t a, int16_t b, int16_t c, Array<uint8_t> d);
  static Guid New(int32_t a, int16_t b, int16_t c, uint8_t d, uint8_t e, uint8_t f, uint8_t g, uint8_t h, uint8_t i,
                  uint8_t j, uint8_t k) noexcept {
    uint8_t last[] = {d, e, f, g, h, i, j, k};
    return New(a, b, c, {last, 8});
  }
  // Version 4.
  USQL_IMPURE static Guid NewGuid() noexcept {
    return {(random_bits() & ~uint64_t{0xF000}) | 0x4000, random_bits() >> 2 | uint64_t{1} << 63};
  }

  static Guid Parse(String input);
  static Guid ParseExact(String input, String format);
  static bool TryParse(String input, Guid& result) noexcept;
  static bool TryParseExact(String input, String format, Guid& result) noexcept;
  static Array<uint8_t> ToByteArray(Arena& arena, Guid self) noexcept;

  static bool op_Equality(Guid a, Guid b) noexcept { return a.high == b.high && a.low == b.low; }
  static bool op_Inequality(Guid a, Guid b) noexcept { return !op_Equality(a, b); }
};

}  // namespace usql

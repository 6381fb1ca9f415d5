// System.BitConverter, which is little-endian.
#pragma once

#include "stdlib/text/ascii.h"
#include "stdlib/text/encoding.h"

namespace usql {

#define USQL_BITS(Name, Type)                                                   \
  static Array<uint8_t> GetBytes(Arena& arena, Type value) noexcept {           \
    return {reinterpret_cast<uint8_t*>(arena.make<Type>(value)), sizeof value}; \
  }                                                                             \
  static Type To##Name(Array<uint8_t> value, int32_t startIndex) {              \
    return load<Type>(part(value, startIndex, sizeof(Type)));                   \
  }

struct USQL_MEMBERS("System.BitConverter") BitConverterMembers {
  static constexpr bool IsLittleEndian = true;

  USQL_BITS(Char, char16_t)
  USQL_BITS(Int16, int16_t)
  USQL_BITS(UInt16, uint16_t)
  USQL_BITS(Int32, int32_t)
  USQL_BITS(UInt32, uint32_t)
  USQL_BITS(Int64, int64_t)
  USQL_BITS(UInt64, uint64_t)
  USQL_BITS(Single, float)
  USQL_BITS(Double, double)

  static Array<uint8_t> GetBytes(Arena& arena, bool value) noexcept { return {arena.make<uint8_t>(value), 1}; }
  static bool ToBoolean(Array<uint8_t> value, int32_t startIndex) { return *part(value, startIndex, 1) != 0; }
  static int64_t DoubleToInt64Bits(double value) noexcept { return std::bit_cast<int64_t>(value); }
  static double Int64BitsToDouble(int64_t value) noexcept { return std::bit_cast<double>(value); }

  static String ToString(Arena& arena, Array<uint8_t> value, int32_t startIndex = 0) {
    return ToString(arena, value, startIndex, static_cast<int32_t>(static_cast<int64_t>(value.size) - startIndex));
  }
  static String ToString(Arena& arena, Array<uint8_t> value, int32_t startIndex, int32_t length) {
    if (!value.is_null() && value.size == 0 && startIndex == 0 && length == 0) return ""_s;
    const uint8_t* bytes = part(value, startIndex, length);
    return write_string(arena, 3 * static_cast<size_t>(length), [=](char* out) {
      for (int32_t i = 0; i < length; ++i) {
        if (i != 0) *out++ = '-';
        *out++ = ascii::hex_digit(bytes[i] >> 4, true);
        *out++ = ascii::hex_digit(bytes[i], true);
      }
      return out;
    });
  }

 private:
  static const uint8_t* part(Array<uint8_t> bytes, int32_t start, int64_t count) {
    check_not_null("value", bytes);
    check_index(start, bytes.size);
    check_part(start, count, bytes.size);
    return bytes.data + start;
  }
};

#undef USQL_BITS

}  // namespace usql

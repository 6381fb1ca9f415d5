// The members that value types share, written once over three overloaded functions of each type:
// compare_values, hash_code (.NET's GetHashCode) and format_value.
#pragma once

#include "stdlib/core/generics.h"
#include "stdlib/numbers/number_format.h"

namespace usql {

template <class X>
  requires std::is_arithmetic_v<X> || std::is_enum_v<X>
constexpr int32_t compare_values(X left, X right) {
  if constexpr (std::is_floating_point_v<X>) {
    if (__builtin_isunordered(left, right))
      return int32_t{__builtin_isnan(right) != 0} - int32_t{__builtin_isnan(left) != 0};
  } else if constexpr (sizeof(X) < 4) {
    return int32_t{left} - int32_t{right};
  }
  return int32_t{left > right} - int32_t{left < right};
}

template <class X>
  requires std::is_arithmetic_v<X> || std::is_enum_v<X>
constexpr int32_t hash_code(X value) {
  if constexpr (std::is_floating_point_v<X>) {
    using Bits = std::conditional_t<sizeof(X) == 8, int64_t, int32_t>;
    return value == 0 || __builtin_isnan(value) ? 0 : hash_code(std::bit_cast<Bits>(value));
  } else if constexpr (sizeof(X) == 8) {
    return static_cast<int32_t>(value ^ value >> 32);
  } else if constexpr (std::is_same_v<X, char16_t> || std::is_same_v<X, int16_t>) {
    return static_cast<int32_t>(static_cast<uint16_t>(value) * 0x10001U);
  } else {
    return static_cast<int32_t>(value);
  }
}

inline int32_t compare_values(Decimal left, Decimal right) { return compare(left, right); }
inline int32_t hash_code(Decimal value) { return static_cast<int32_t>(hash(value)); }

[[noreturn, gnu::cold]] void throw_incomparable(const TypeInfo& left, const TypeInfo& right);

template <class X>
struct ComparableMembers {
  static int32_t CompareTo(X self, X value) noexcept { return compare_values(self, value); }
  static int32_t CompareTo(TypeOf<X> type, X self, Object value) {
    if (value.type == nullptr) return 1;
    if (value.type != type.info) throw_incomparable(*type.info, *value.type);
    return compare_values(self, load<X>(value.value));
  }
  static bool Equals(X self, X obj) noexcept { return compare_values(self, obj) == 0; }
  static bool Equals(TypeOf<X> type, X self, Object obj) noexcept {
    return obj.type == type.info && Equals(self, load<X>(obj.value));
  }
  static int32_t GetHashCode(X self) noexcept { return hash_code(self); }
};

template <class X>
struct ComparisonOperators {
  static bool op_Equality(X left, X right) noexcept { return compare_values(left, right) == 0; }
  static bool op_Inequality(X left, X right) noexcept { return compare_values(left, right) != 0; }
  static bool op_LessThan(X left, X right) noexcept { return compare_values(left, right) < 0; }
  static bool op_LessThanOrEqual(X left, X right) noexcept { return compare_values(left, right) <= 0; }
  static bool op_GreaterThan(X left, X right) noexcept { return compare_values(left, right) > 0; }
  static bool op_GreaterThanOrEqual(X left, X right) noexcept { return compare_values(left, right) >= 0; }
};

template <class X>
struct StaticComparisons {
  static int32_t Compare(X left, X right) noexcept { return compare_values(left, right); }
  static bool Equals__Static(X left, X right) noexcept { return compare_values(left, right) == 0; }
};

template <class X>
struct PrintableMembers {
  static String ToString(Arena& arena, Memo memo, X self) noexcept {
    return format_value(arena, memo, self, {}, nullptr);
  }
  static String ToString(Arena& arena, Memo memo, X self, FormatProvider* provider) noexcept {
    return format_value(arena, memo, self, {}, provider);
  }
};

template <class X>
struct FormattableMembers {
  static String ToString(Arena& arena, Memo memo, X self, USQL_KEY String format) {
    return format_value(arena, memo, self, format, nullptr);
  }
  static String ToString(Arena& arena, Memo memo, X self, USQL_KEY String format, FormatProvider* provider) {
    return format_value(arena, memo, self, format, provider);
  }
};

template <class X>
struct ValueMembers : ComparableMembers<X>, PrintableMembers<X>, FormattableMembers<X> {};

}  // namespace usql

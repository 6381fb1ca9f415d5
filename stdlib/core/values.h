// The layouts of values, as generated code and the library share them. All-zero bytes are null or default(T).
//
// bool, the integers, float and double are the C++ types of that width, and char is char16_t.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "stdlib/core/arena.h"
#include "stdlib/core/declare.h"

namespace usql {

// A view of UTF-8 text, in which half a surrogate pair is encoded like a code point (WTF-8).
// Invariant: kPadding bytes after the end can be read.
struct USQL_TYPE("System.String") String {
  const char* data = nullptr;
  size_t size = 0;

  bool is_null() const { return data == nullptr; }
  std::string_view view() const { return {data, size}; }
};

template <size_t N>
struct PaddedLiteral {
  char bytes[N + kPadding] = {};
  consteval PaddedLiteral(const char (&text)[N]) {
    for (size_t i = 0; i < N; ++i) bytes[i] = text[i];
  }
};

template <PaddedLiteral kText>
constexpr String operator""_s() {
  return {kText.bytes, sizeof(kText.bytes) - kPadding - 1};
}

template <class X>
struct USQL_TYPE("System.Nullable") Nullable {
  X value{};
  bool has_value = false;
};

// `X[]`. Elements have their own size, also where X is a type parameter. An empty array's data is not null.
template <class X>
struct USQL_TYPE("[]") Array {
  X* data = nullptr;
  size_t size = 0;

  bool is_null() const { return data == nullptr; }
  X* begin() const { return data; }
  X* end() const { return data + size; }
};

// A `params` array. It may be on the caller's stack, so the member must not keep it.
template <class X>
struct Params : Array<X> {};

// An IEnumerable<X> that is stored or returned, and has therefore been run to its end.
template <class X>
struct USQL_TYPE("System.Collections.Generic.IEnumerable") Sequence : Array<X> {};

template <class X>
struct USQL_TYPE("Microsoft.Analytics.Types.Sql.SqlArray") SqlArray : Array<X> {};

// .NET's decimal: a mantissa of up to 96 bits over a power of ten from 0 to 28.
// A mantissa that fits int64_t is `low` itself, and `meta` is just the scale. Otherwise kWide is set, and the
// magnitude is the top half of `meta` followed by `low`.
struct USQL_TYPE("System.Decimal") Decimal {
  static constexpr uint64_t kScaleMask = 0xFF;
  static constexpr uint64_t kWide = 0x100;
  static constexpr uint64_t kWideNegative = 0x200;

  int64_t low = 0;
  uint64_t meta = 0;
};

// Ticks of 100 ns since year 1 in the low 62 bits, and the DateTimeKind above them.
struct USQL_TYPE("System.DateTime") DateTime {
  static constexpr uint64_t kTicksMask = (uint64_t{1} << 62) - 1;

  uint64_t bits = 0;

  int64_t ticks() const { return static_cast<int64_t>(bits & kTicksMask); }
};

struct USQL_TYPE("System.TimeSpan") TimeSpan {
  int64_t ticks = 0;
};

struct USQL_TYPE("System.DateTimeOffset") DateTimeOffset {
  int64_t utc_ticks = 0;
  int64_t offset_minutes = 0;
};

// The 32 hex digits in printed order, so that comparing (high, low) is .NET's order.
struct USQL_TYPE("System.Guid") Guid {
  uint64_t high = 0;
  uint64_t low = 0;
};

template <class Flags>
constexpr bool has_flag(Flags flags, Flags flag) {
  return (static_cast<int32_t>(flags) & static_cast<int32_t>(flag)) != 0;
}

}  // namespace usql

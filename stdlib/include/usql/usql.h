// What C++ code-behind includes for operators, and for the script types that C++ lacks: Decimal, DateTime and Guid.
//
// Plain functions over numbers, strings and the standard containers need no header at all.
#pragma once

#include <compare>

#include "stdlib/include/usql/operators.h"
#include "stdlib/misc/guid_text.h"
#include "stdlib/numbers/decimal.h"
#include "stdlib/time/calendar.h"

// On a function that guards the globals it writes, so that a pipeline that calls it may still use every core.
#define USQL_THREAD_SAFE USQL_ANNOTATE("usql.thread_safe")

namespace usql {

// These give .NET's results, and throw where it does. See also make_decimal, to_decimal, to_double and round_decimal.
inline Decimal operator+(Decimal left, Decimal right) { return add(left, right); }
inline Decimal operator-(Decimal left, Decimal right) { return subtract(left, right); }
inline Decimal operator*(Decimal left, Decimal right) { return multiply(left, right); }
inline Decimal operator/(Decimal left, Decimal right) { return divide(left, right); }
inline Decimal operator%(Decimal left, Decimal right) { return remainder(left, right); }
inline Decimal operator-(Decimal value) { return negate(value); }
inline bool operator==(Decimal left, Decimal right) { return compare(left, right) == 0; }
inline std::weak_ordering operator<=>(Decimal left, Decimal right) { return compare(left, right) <=> 0; }

// By ticks, whatever the kind. See also civil_from_ticks, date_ticks, time_ticks and make_date_time.
inline bool operator==(DateTime left, DateTime right) { return left.ticks() == right.ticks(); }
inline std::weak_ordering operator<=>(DateTime left, DateTime right) { return left.ticks() <=> right.ticks(); }

inline bool operator==(Guid left, Guid right) { return left.high == right.high && left.low == right.low; }
inline std::strong_ordering operator<=>(Guid left, Guid right) {
  return left.high != right.high ? left.high <=> right.high : left.low <=> right.low;
}

}  // namespace usql

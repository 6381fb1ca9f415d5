// System.TimeSpan.
#pragma once

#include "stdlib/core/value_members.h"
#include "stdlib/numbers/number_parse.h"
#include "stdlib/time/calendar.h"

namespace usql {

inline int32_t compare_values(TimeSpan left, TimeSpan right) { return compare_values(left.ticks, right.ticks); }
inline int32_t hash_code(TimeSpan value) { return hash_code(value.ticks); }
String format_value(Arena& arena, Memo memo, TimeSpan value, String format, const FormatProvider* provider);

// The result is zero on failure.
Parsed parse_time_span(String text, TimeSpan& result) noexcept;
Parsed parse_time_span(Memo memo, String text, String format, TimeSpan& result);

inline TimeSpan checked_span(Int128 ticks) {
  if (!fits<int64_t>(ticks)) [[unlikely]]
    throw_overflow("the result", "a TimeSpan");
  return {static_cast<int64_t>(ticks)};
}

// .NET Framework rounds every fractional amount of time to whole milliseconds: truncate this.
inline double rounded_milliseconds(double count, int64_t unit) {
  const int64_t milliseconds = unit / kTicksPerMillisecond;
  return count * static_cast<double>(milliseconds) + (count >= 0 ? 0.5 : -0.5);
}

struct USQL_MEMBERS("System.TimeSpan") TimeSpanMembers : ValueMembers<TimeSpan>,
                                                         ComparisonOperators<TimeSpan>,
                                                         StaticComparisons<TimeSpan> {
  static constexpr int64_t TicksPerMillisecond = kTicksPerMillisecond;
  static constexpr int64_t TicksPerSecond = kTicksPerSecond;
  static constexpr int64_t TicksPerMinute = kTicksPerMinute;
  static constexpr int64_t TicksPerHour = kTicksPerHour;
  static constexpr int64_t TicksPerDay = kTicksPerDay;
  static constexpr TimeSpan Zero{0};
  static constexpr TimeSpan MinValue{INT64_MIN};
  static constexpr TimeSpan MaxValue{INT64_MAX};

  static TimeSpan New(int64_t ticks) noexcept { return {ticks}; }
  static TimeSpan New(int32_t hours, int32_t minutes, int32_t seconds) { return New(0, hours, minutes, seconds, 0); }
  static TimeSpan New(int32_t days, int32_t hours, int32_t minutes, int32_t seconds) {
    return New(days, hours, minutes, seconds, 0);
  }
  static TimeSpan New(int32_t days, int32_t hours, int32_t minutes, int32_t seconds, int32_t milliseconds) {
    const int64_t total = (((int64_t{days} * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000 + milliseconds;
    check_range("milliseconds", total, -kMostMilliseconds, kMostMilliseconds);
    return {total * kTicksPerMillisecond};
  }

  static TimeSpan FromTicks(int64_t value) noexcept { return {value}; }
  static TimeSpan FromMilliseconds(double value) { return from(value, kTicksPerMillisecond); }
  static TimeSpan FromSeconds(double value) { return from(value, kTicksPerSecond); }
  static TimeSpan FromMinutes(double value) { return from(value, kTicksPerMinute); }
  static TimeSpan FromHours(double value) { return from(value, kTicksPerHour); }
  static TimeSpan FromDays(double value) { return from(value, kTicksPerDay); }

  static int64_t get_Ticks(TimeSpan self) noexcept { return self.ticks; }
  static int32_t get_Days(TimeSpan self) noexcept { return static_cast<int32_t>(self.ticks / kTicksPerDay); }
  static int32_t get_Hours(TimeSpan self) noexcept { return static_cast<int32_t>(self.ticks / kTicksPerHour % 24); }
  static int32_t get_Minutes(TimeSpan self) noexcept { return static_cast<int32_t>(self.ticks / kTicksPerMinute % 60); }
  static int32_t get_Seconds(TimeSpan self) noexcept { return static_cast<int32_t>(self.ticks / kTicksPerSecond % 60); }
  static int32_t get_Milliseconds(TimeSpan self) noexcept {
    return static_cast<int32_t>(self.ticks / kTicksPerMillisecond % 1000);
  }
  static double get_TotalDays(TimeSpan self) noexcept { return total(self, kTicksPerDay); }
  static double get_TotalHours(TimeSpan self) noexcept { return total(self, kTicksPerHour); }
  static double get_TotalMinutes(TimeSpan self) noexcept { return total(self, kTicksPerMinute); }
  static double get_TotalSeconds(TimeSpan self) noexcept { return total(self, kTicksPerSecond); }
  static double get_TotalMilliseconds(TimeSpan self) noexcept {
    return __builtin_fmax(-kMostMilliseconds, __builtin_fmin(total(self, kTicksPerMillisecond), kMostMilliseconds));
  }

  static TimeSpan Add(TimeSpan self, TimeSpan ts) { return checked_span(Int128{self.ticks} + ts.ticks); }
  static TimeSpan Subtract(TimeSpan self, TimeSpan ts) { return checked_span(Int128{self.ticks} - ts.ticks); }
  static TimeSpan Negate(TimeSpan self) { return Subtract(Zero, self); }
  static TimeSpan Duration(TimeSpan self) { return checked_span(magnitude(self.ticks)); }
  static TimeSpan op_Addition(TimeSpan t1, TimeSpan t2) { return Add(t1, t2); }
  static TimeSpan op_Subtraction(TimeSpan t1, TimeSpan t2) { return Subtract(t1, t2); }
  static TimeSpan op_UnaryNegation(TimeSpan t) { return Negate(t); }
  static TimeSpan op_UnaryPlus(TimeSpan t) noexcept { return t; }

  static TimeSpan Parse(String s);
  static TimeSpan Parse(String input, FormatProvider*) { return Parse(input); }
  static TimeSpan ParseExact(Memo memo, String input, USQL_KEY String format, FormatProvider* formatProvider);
  static bool TryParse(String s, TimeSpan& result) noexcept { return parse_time_span(s, result) == Parsed::kOk; }
  static bool TryParse(String input, FormatProvider*, TimeSpan& result) noexcept { return TryParse(input, result); }
  static bool TryParseExact(Memo memo, String input, USQL_KEY String format, FormatProvider*, TimeSpan& result) {
    return parse_time_span(memo, input, format, result) == Parsed::kOk;
  }

 private:
  static constexpr int64_t kMostMilliseconds = INT64_MAX / kTicksPerMillisecond;

  // .NET Framework multiplies by the reciprocal, which can differ from a division in the last bit.
  static double total(TimeSpan span, int64_t unit) {
    return static_cast<double>(span.ticks) * (1.0 / static_cast<double>(unit));
  }

  static TimeSpan from(double count, int64_t unit) {
    if (__builtin_isnan(count)) throw_argument("a TimeSpan cannot be made from NaN");
    const double milliseconds = rounded_milliseconds(count, unit);
    if (__builtin_fabs(milliseconds) > kMostMilliseconds) throw_overflow("the value", "a TimeSpan");
    return {static_cast<int64_t>(milliseconds) * kTicksPerMillisecond};
  }
};

}  // namespace usql

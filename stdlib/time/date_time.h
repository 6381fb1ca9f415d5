// System.DateTime and System.DateTimeOffset. The local time zone is UTC.
#pragma once

#include "stdlib/time/time_span.h"

namespace usql {

enum class USQL_TYPE("System.DayOfWeek") DayOfWeek : int32_t {
  Sunday,
  Monday,
  Tuesday,
  Wednesday,
  Thursday,
  Friday,
  Saturday
};

inline constexpr int64_t kFileTimeEpochTicks = date_ticks(1601, 1, 1);

// The ticks that a clock shows.
inline int64_t clock_ticks(DateTime value) { return value.ticks(); }
inline int64_t clock_ticks(DateTimeOffset value) { return value.utc_ticks + value.offset_minutes * kTicksPerMinute; }

inline int64_t instant_of(DateTime value) { return value.ticks(); }
inline int64_t instant_of(DateTimeOffset value) { return value.utc_ticks; }

inline int32_t compare_values(DateTime left, DateTime right) { return compare_values(left.ticks(), right.ticks()); }
inline int32_t compare_values(DateTimeOffset left, DateTimeOffset right) {
  return compare_values(left.utc_ticks, right.utc_ticks);
}
inline int32_t hash_code(DateTime value) { return hash_code(value.ticks()); }
inline int32_t hash_code(DateTimeOffset value) { return hash_code(value.utc_ticks); }
String format_value(Arena& arena, Memo memo, DateTime value, String format, const FormatProvider* provider);
String format_value(Arena& arena, Memo memo, DateTimeOffset value, String format, const FormatProvider* provider);

[[noreturn, gnu::cold]] void throw_date_out_of_range();
[[noreturn, gnu::cold]] void throw_no_such(std::string_view what, char separator, int32_t first, int32_t second,
                                           int32_t third);

inline int64_t checked_ticks(Int128 ticks) {
  if (ticks < 0 || ticks > kMaxTicks) [[unlikely]]
    throw_date_out_of_range();
  return static_cast<int64_t>(ticks);
}

inline int64_t checked_ticks(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                             int32_t millisecond) {
  if (!is_valid_date(year, month, day)) throw_no_such("date", '-', year, month, day);
  if (!is_valid_time(hour, minute, second)) throw_no_such("time", ':', hour, minute, second);
  check_range("millisecond", millisecond, 0, 999);
  return date_ticks(year, month, day) + time_ticks(hour, minute, second) + millisecond * kTicksPerMillisecond;
}

// The same kind or offset, at another clock time.
inline DateTime with_clock(DateTime value, Int128 ticks) {
  return make_date_time(checked_ticks(ticks), kind_of(value));
}
inline DateTimeOffset with_clock(DateTimeOffset value, Int128 ticks) {
  return {checked_ticks(checked_ticks(ticks) - value.offset_minutes * kTicksPerMinute), value.offset_minutes};
}

// X is DateTime or DateTimeOffset. The result is zero on failure.
template <class X>
bool parse_date(String text, DateTimeStyles styles, X& result) noexcept;
template <class X>
bool parse_date(Memo memo, String text, Array<String> formats, const FormatProvider* provider, DateTimeStyles styles,
                X& result);

[[noreturn, gnu::cold]] void throw_unparsed_date(String text, Array<String> formats);

template <class X>
struct DateParsing {
  static X Parse(String s) { return Parse(s, nullptr, DateTimeStyles::None); }
  static X Parse(String s, FormatProvider* provider) { return Parse(s, provider, DateTimeStyles::None); }
  static X Parse(String s, FormatProvider* provider, DateTimeStyles styles) {
    X result;
    if (!TryParse(s, provider, styles, result)) throw_unparsed(Parsed::kMalformed, s, "a date");
    return result;
  }
  static bool TryParse(String s, X& result) noexcept { return parse_date(s, DateTimeStyles::None, result); }
  static bool TryParse(String s, [[maybe_unused]] FormatProvider* provider, DateTimeStyles styles, X& result) noexcept {
    return parse_date(s, styles, result);
  }

  static X ParseExact(Memo memo, String s, USQL_KEY String format, FormatProvider* provider) {
    return ParseExact(memo, s, format, provider, DateTimeStyles::None);
  }
  static X ParseExact(Memo memo, String s, USQL_KEY String format, FormatProvider* provider, DateTimeStyles style) {
    check_not_null("format", format);
    return ParseExact(memo, s, Array<String>{&format, 1}, provider, style);
  }
  static X ParseExact(Memo memo, String s, USQL_KEY Array<String> formats, FormatProvider* provider,
                      DateTimeStyles style) {
    X result;
    if (!parse_date(memo, s, formats, provider, style, result)) throw_unparsed_date(s, formats);
    return result;
  }
  static bool TryParseExact(Memo memo, String s, USQL_KEY String format, FormatProvider* provider, DateTimeStyles style,
                            X& result) {
    return parse_date(memo, s, {&format, 1}, provider, style, result);
  }
  static bool TryParseExact(Memo memo, String s, USQL_KEY Array<String> formats, FormatProvider* provider,
                            DateTimeStyles style, X& result) {
    return parse_date(memo, s, formats, provider, style, result);
  }
};

template <class X>
struct ClockMembers : ValueMembers<X>, ComparisonOperators<X>, StaticComparisons<X>, DateParsing<X> {
  static int64_t get_Ticks(X self) noexcept { return clock_ticks(self); }
  static int32_t get_Year(X self) noexcept { return civil_from_ticks(clock_ticks(self)).year; }
  static int32_t get_Month(X self) noexcept { return civil_from_ticks(clock_ticks(self)).month; }
  static int32_t get_Day(X self) noexcept { return civil_from_ticks(clock_ticks(self)).day; }
  static int32_t get_Hour(X self) noexcept { return second_of_day(clock_ticks(self)) / 3600; }
  static int32_t get_Minute(X self) noexcept { return second_of_day(clock_ticks(self)) / 60 % 60; }
  static int32_t get_Second(X self) noexcept { return second_of_day(clock_ticks(self)) % 60; }
  static int32_t get_Millisecond(X self) noexcept {
    return static_cast<int32_t>(clock_ticks(self) / kTicksPerMillisecond % 1000);
  }
  static DayOfWeek get_DayOfWeek(X self) noexcept { return static_cast<DayOfWeek>(weekday_of(clock_ticks(self))); }
  static int32_t get_DayOfYear(X self) noexcept {
    return day_number(clock_ticks(self)) - days_from_civil(get_Year(self), 1, 1) + 1;
  }
  static TimeSpan get_TimeOfDay(X self) noexcept { return {clock_ticks(self) % kTicksPerDay}; }
  static int64_t ToFileTime(X self) { return checked_ticks(instant_of(self) - kFileTimeEpochTicks); }

  static X AddTicks(X self, int64_t value) { return with_clock(self, Int128{clock_ticks(self)} + value); }
  static X AddMilliseconds(X self, double value) { return add(self, value, kTicksPerMillisecond); }
  static X AddSeconds(X self, double value) { return add(self, value, kTicksPerSecond); }
  static X AddMinutes(X self, double value) { return add(self, value, kTicksPerMinute); }
  static X AddHours(X self, double value) { return add(self, value, kTicksPerHour); }
  static X AddDays(X self, double value) { return add(self, value, kTicksPerDay); }
  static X AddMonths(X self, int32_t months) { return add_months(self, months); }
  static X AddYears(X self, int32_t value) { return add_months(self, int64_t{value} * 12); }
  static X Add(X self, TimeSpan value) { return AddTicks(self, value.ticks); }
  static X Subtract(X self, TimeSpan value) { return with_clock(self, Int128{clock_ticks(self)} - value.ticks); }
  static TimeSpan Subtract(X self, X value) noexcept { return {instant_of(self) - instant_of(value)}; }
  static X op_Addition(X d, TimeSpan t) { return Add(d, t); }
  static X op_Subtraction(X d, TimeSpan t) { return Subtract(d, t); }
  static TimeSpan op_Subtraction(X d1, X d2) noexcept { return Subtract(d1, d2); }

 private:
  static X add(X value, double count, int64_t unit) {
    constexpr int64_t kMostMilliseconds = kMaxTicks / kTicksPerMillisecond + 1;
    const double milliseconds = rounded_milliseconds(count, unit);
    if (!(__builtin_fabs(milliseconds) <= kMostMilliseconds)) throw_date_out_of_range();
    return AddTicks(value, static_cast<int64_t>(milliseconds) * kTicksPerMillisecond);
  }

  static X add_months(X value, int64_t months) {
    const CivilDate date = civil_from_ticks(clock_ticks(value));
    months += date.year * 12 + date.month - 1;
    if (months < 12 || months >= int64_t{10'000} * 12) throw_date_out_of_range();
    const auto year = static_cast<int32_t>(months / 12);
    const auto month = static_cast<int32_t>(months % 12 + 1);
    const int32_t last = days_in_month(year, month);
    return with_clock(value, date_ticks(year, month, date.day < last ? date.day : last) + get_TimeOfDay(value).ticks);
  }
};

struct USQL_MEMBERS("System.DateTime") DateTimeMembers : ClockMembers<DateTime> {
  static constexpr DateTime MinValue = make_date_time(0);
  static constexpr DateTime MaxValue = make_date_time(kMaxTicks);

  static DateTime New(int64_t ticks) { return New(ticks, DateTimeKind::Unspecified); }
  static DateTime New(int64_t ticks, DateTimeKind kind) {
    return SpecifyKind(make_date_time(checked_ticks(ticks)), kind);
  }
  static DateTime New(int32_t year, int32_t month, int32_t day) { return New(year, month, day, 0, 0, 0); }
  static DateTime New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second) {
    return New(year, month, day, hour, minute, second, 0);
  }
  static DateTime New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                      DateTimeKind kind) {
    return New(year, month, day, hour, minute, second, 0, kind);
  }
  static DateTime New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                      int32_t millisecond) {
    return make_date_time(checked_ticks(year, month, day, hour, minute, second, millisecond));
  }
  static DateTime New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                      int32_t millisecond, DateTimeKind kind) {
    return SpecifyKind(New(year, month, day, hour, minute, second, millisecond), kind);
  }

  USQL_IMPURE static DateTime get_Now() noexcept { return make_date_time(ticks_now(), DateTimeKind::Local); }
  USQL_IMPURE static DateTime get_UtcNow() noexcept { return make_date_time(ticks_now(), DateTimeKind::Utc); }
  USQL_IMPURE static DateTime get_Today() noexcept { return get_Date(get_Now()); }

  static DateTime get_Date(DateTime self) noexcept {
    return make_date_time(day_number(self.ticks()) * kTicksPerDay, kind_of(self));
  }
  static DateTimeKind get_Kind(DateTime self) noexcept { return kind_of(self); }
  static DateTime ToUniversalTime(DateTime self) noexcept { return make_date_time(self.ticks(), DateTimeKind::Utc); }
  static DateTime ToLocalTime(DateTime self) noexcept { return make_date_time(self.ticks(), DateTimeKind::Local); }
  static bool IsDaylightSavingTime([[maybe_unused]] DateTime self) noexcept { return false; }
  static DateTime SpecifyKind(DateTime value, DateTimeKind kind) {
    if (static_cast<uint32_t>(kind) > 2) throw_argument("the value is not a DateTimeKind");
    return make_date_time(value.ticks(), kind);
  }

  static bool IsLeapYear(int32_t year) {
    check_range("year", year, 1, 9999);
    return is_leap_year(year);
  }
  static int32_t DaysInMonth(int32_t year, int32_t month) {
    check_range("year", year, 1, 9999);
    check_range("month", month, 1, 12);
    return days_in_month(year, month);
  }

  static int64_t ToFileTimeUtc(DateTime self) { return ToFileTime(self); }
  static DateTime FromFileTimeUtc(int64_t fileTime) {
    return New(checked_ticks(fileTime) + kFileTimeEpochTicks, DateTimeKind::Utc);
  }
  static DateTime FromFileTime(int64_t fileTime) { return ToLocalTime(FromFileTimeUtc(fileTime)); }
  static int64_t ToBinary(DateTime self) noexcept { return static_cast<int64_t>(self.bits); }
  static DateTime FromBinary(int64_t dateData);
  static double ToOADate(DateTime self);
  static DateTime FromOADate(double d);

  static String ToShortDateString(Arena& arena, Memo memo, DateTime self) noexcept {
    return format_value(arena, memo, self, "d"_s, nullptr);
  }
  static String ToLongDateString(Arena& arena, Memo memo, DateTime self) noexcept {
    return format_value(arena, memo, self, "D"_s, nullptr);
  }
  static String ToShortTimeString(Arena& arena, Memo memo, DateTime self) noexcept {
    return format_value(arena, memo, self, "t"_s, nullptr);
  }
  static String ToLongTimeString(Arena& arena, Memo memo, DateTime self) noexcept {
    return format_value(arena, memo, self, "T"_s, nullptr);
  }
};

struct USQL_MEMBERS("System.DateTimeOffset") DateTimeOffsetMembers : ClockMembers<DateTimeOffset> {
  static constexpr DateTimeOffset MinValue{0, 0};
  static constexpr DateTimeOffset MaxValue{kMaxTicks, 0};

  static DateTimeOffset op_Implicit(DateTime dateTime) noexcept { return {dateTime.ticks(), 0}; }
  static DateTimeOffset New(DateTime dateTime) noexcept { return op_Implicit(dateTime); }
  static DateTimeOffset New(DateTime dateTime, TimeSpan offset) {
    if (kind_of(dateTime) != DateTimeKind::Unspecified && offset.ticks != 0)
      throw_argument("the offset of a Utc or Local time must be zero");
    return New(dateTime.ticks(), offset);
  }
  static DateTimeOffset New(int64_t ticks, TimeSpan offset) {
    if (offset.ticks % kTicksPerMinute != 0) throw_argument("an offset must be whole minutes");
    check_range("offset", offset.ticks / kTicksPerMinute, int64_t{-14} * 60, int64_t{14} * 60);
    return with_clock(DateTimeOffset{0, offset.ticks / kTicksPerMinute}, ticks);
  }
  static DateTimeOffset New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                            TimeSpan offset) {
    return New(year, month, day, hour, minute, second, 0, offset);
  }
  static DateTimeOffset New(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int32_t second,
                            int32_t millisecond, TimeSpan offset) {
    return New(checked_ticks(year, month, day, hour, minute, second, millisecond), offset);
  }

  USQL_IMPURE static DateTimeOffset get_Now() noexcept { return {ticks_now(), 0}; }
  USQL_IMPURE static DateTimeOffset get_UtcNow() noexcept { return get_Now(); }

  static DateTime get_DateTime(DateTimeOffset self) noexcept { return make_date_time(clock_ticks(self)); }
  static DateTime get_Date(DateTimeOffset self) noexcept { return DateTimeMembers::get_Date(get_DateTime(self)); }
  static DateTime get_UtcDateTime(DateTimeOffset self) noexcept {
    return make_date_time(self.utc_ticks, DateTimeKind::Utc);
  }
  static DateTime get_LocalDateTime(DateTimeOffset self) noexcept {
    return make_date_time(self.utc_ticks, DateTimeKind::Local);
  }
  static int64_t get_UtcTicks(DateTimeOffset self) noexcept { return self.utc_ticks; }
  static TimeSpan get_Offset(DateTimeOffset self) noexcept { return {self.offset_minutes * kTicksPerMinute}; }
  static DateTimeOffset ToOffset(DateTimeOffset self, TimeSpan offset) {
    return New(checked_ticks(Int128{self.utc_ticks} + offset.ticks), offset);
  }
  static DateTimeOffset ToUniversalTime(DateTimeOffset self) noexcept { return {self.utc_ticks, 0}; }
  static DateTimeOffset ToLocalTime(DateTimeOffset self) noexcept { return {self.utc_ticks, 0}; }
  static bool EqualsExact(DateTimeOffset self, DateTimeOffset other) noexcept {
    return self.utc_ticks == other.utc_ticks && self.offset_minutes == other.offset_minutes;
  }

  static int64_t ToUnixTimeSeconds(DateTimeOffset self) noexcept {
    return self.utc_ticks / kTicksPerSecond - kUnixEpochTicks / kTicksPerSecond;
  }
  static int64_t ToUnixTimeMilliseconds(DateTimeOffset self) noexcept {
    return self.utc_ticks / kTicksPerMillisecond - kUnixEpochTicks / kTicksPerMillisecond;
  }
  static DateTimeOffset FromUnixTimeSeconds(int64_t seconds) {
    return {checked_ticks(Int128{seconds} * kTicksPerSecond + kUnixEpochTicks), 0};
  }
  static DateTimeOffset FromUnixTimeMilliseconds(int64_t milliseconds) {
    return {checked_ticks(Int128{milliseconds} * kTicksPerMillisecond + kUnixEpochTicks), 0};
  }
  static DateTimeOffset FromFileTime(int64_t fileTime) { return New(DateTimeMembers::FromFileTime(fileTime)); }
};

}  // namespace usql

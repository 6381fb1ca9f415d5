// The Gregorian calendar in ticks, and dates as text. Local time is UTC.
#pragma once

#include <string_view>

#include "stdlib/core/values.h"

namespace usql {

enum class USQL_TYPE("System.DateTimeKind") DateTimeKind : int32_t { Unspecified, Utc, Local };

enum class USQL_TYPE("System.Globalization.DateTimeStyles") DateTimeStyles : int32_t {
  None = 0,
  AllowLeadingWhite = 1,
  AllowTrailingWhite = 2,
  AllowInnerWhite = 4,
  AllowWhiteSpaces = 7,
  NoCurrentDateDefault = 8,
  AdjustToUniversal = 16,
  AssumeLocal = 32,
  AssumeUniversal = 64,
  RoundtripKind = 128,
};

inline constexpr int64_t kTicksPerMillisecond = 10'000;
inline constexpr int64_t kTicksPerSecond = 1000 * kTicksPerMillisecond;
inline constexpr int64_t kTicksPerMinute = 60 * kTicksPerSecond;
inline constexpr int64_t kTicksPerHour = 60 * kTicksPerMinute;
inline constexpr int64_t kTicksPerDay = 24 * kTicksPerHour;
inline constexpr int64_t kMaxTicks = 3'652'059 * kTicksPerDay - 1;
inline constexpr int64_t kUnixEpochTicks = 719'162 * kTicksPerDay;

struct CivilDate {
  int32_t year;
  int32_t month;
  int32_t day;
};

constexpr bool is_leap_year(int32_t year) { return (year & (year % 25 == 0 ? 15 : 3)) == 0; }

constexpr int32_t days_in_month(int32_t year, int32_t month) {
  return month == 2 ? 28 + int32_t{is_leap_year(year)} : 30 | (month ^ month >> 3);
}

constexpr bool is_valid_date(int32_t year, int32_t month, int32_t day) {
  return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, month);
}

constexpr bool is_valid_time(int32_t hour, int32_t minute, int32_t second) {
  return hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
}

// Both directions count years from March, which puts the leap day last; 1 January of year 1 is then day 306.
constexpr int32_t days_from_civil(int32_t year, int32_t month, int32_t day) {
  const bool early = month <= 2;
  const auto years = static_cast<uint32_t>(year - int32_t{early});
  const auto months = static_cast<uint32_t>(early ? month + 9 : month - 3);
  return static_cast<int32_t>(years * 1461 / 4 - years / 100 + years / 400 + (979 * months + 15) / 32) + day - 307;
}

constexpr CivilDate civil_from_days(int32_t days) {
  const uint32_t quarters = 4 * static_cast<uint32_t>(days + 306) + 3;
  const uint32_t in_century = quarters % 146097 | 3;
  const uint32_t day_of_year = in_century % 1461 / 4;
  const uint32_t month_and_day = 2141 * day_of_year + 197913;
  const bool early = day_of_year >= 306;
  return {static_cast<int32_t>(quarters / 146097 * 100 + in_century / 1461 + uint32_t{early}),
          static_cast<int32_t>((month_and_day >> 16) - (early ? 12 : 0)),
          static_cast<int32_t>((month_and_day & 0xFFFF) / 2141 + 1)};
}

constexpr int64_t date_ticks(int32_t year, int32_t month, int32_t day) {
  return days_from_civil(year, month, day) * kTicksPerDay;
}

constexpr int64_t time_ticks(int64_t hour, int64_t minute, int64_t second) {
  return (hour * 3600 + minute * 60 + second) * kTicksPerSecond;
}

// These take ticks that are not negative.
constexpr int32_t day_number(int64_t ticks) {
  return static_cast<int32_t>(static_cast<uint64_t>(ticks) / kTicksPerDay);
}
constexpr CivilDate civil_from_ticks(int64_t ticks) { return civil_from_days(day_number(ticks)); }
constexpr int32_t weekday_of(int64_t ticks) { return (day_number(ticks) + 1) % 7; }
constexpr int32_t second_of_day(int64_t ticks) {
  return static_cast<int32_t>(static_cast<uint64_t>(ticks) / kTicksPerSecond % 86400);
}

constexpr DateTime make_date_time(int64_t ticks, DateTimeKind kind = DateTimeKind::Unspecified) {
  return {static_cast<uint64_t>(ticks) | static_cast<uint64_t>(kind) << 62};
}

constexpr DateTimeKind kind_of(DateTime value) { return static_cast<DateTimeKind>(value.bits >> 62); }

int64_t ticks_now() noexcept;

// As DateTime.Parse in en-US. `text` needs no padding.
bool try_parse_date_time(std::string_view text, DateTime& result) noexcept;

inline constexpr size_t kMaxRoundTripSize = 33;

// The format "O". May write up to 32 bytes past the end that it returns.
char* write_round_trip(char* out, DateTime value) noexcept;

}  // namespace usql

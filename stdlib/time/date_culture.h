// What a culture says of dates: names, patterns and week numbers.
#pragma once

#include "stdlib/time/date_time.h"

namespace usql {

enum class USQL_TYPE("System.Globalization.CalendarWeekRule") CalendarWeekRule : int32_t {
  FirstDay,
  FirstFullWeek,
  FirstFourDayWeek
};

struct USQL_TYPE("System.Globalization.Calendar") Calendar {};
struct USQL_TYPE("System.Globalization.GregorianCalendar") USQL_BASE("System.Globalization.Calendar") GregorianCalendar
    : Calendar {};

struct USQL_MEMBERS("System.Globalization.GregorianCalendar") GregorianCalendarMembers {
  static GregorianCalendar* New(Arena& arena) noexcept { return arena.make<GregorianCalendar>(); }
};

struct USQL_MEMBERS("System.Globalization.Calendar") CalendarMembers {
  static int32_t GetWeekOfYear(Calendar* self, DateTime time, CalendarWeekRule rule, DayOfWeek firstDayOfWeek);
  static DayOfWeek GetDayOfWeek([[maybe_unused]] Calendar* self, DateTime time) noexcept {
    return DateTimeMembers::get_DayOfWeek(time);
  }
  static int32_t GetDayOfYear([[maybe_unused]] Calendar* self, DateTime time) noexcept {
    return DateTimeMembers::get_DayOfYear(time);
  }
  static int32_t GetDaysInMonth([[maybe_unused]] Calendar* self, int32_t year, int32_t month) {
    return DateTimeMembers::DaysInMonth(year, month);
  }
  static int32_t GetDaysInYear([[maybe_unused]] Calendar* self, int32_t year) {
    return DateTimeMembers::IsLeapYear(year) ? 366 : 365;
  }
};

struct USQL_MEMBERS("System.Globalization.CultureInfo") CultureCalendarMembers {
  static Calendar* get_Calendar(Arena& arena, [[maybe_unused]] CultureInfo* self) noexcept {
    return arena.make<Calendar>();
  }
};

struct USQL_MEMBERS("System.Globalization.DateTimeFormatInfo") DateTimeFormatInfoMembers {
  static DateTimeFormatInfo* New() noexcept { return get_InvariantInfo(); }
  static DateTimeFormatInfo* get_InvariantInfo() noexcept { return shared_provider<DateTimeFormatInfo>(true); }
  static DateTimeFormatInfo* get_CurrentInfo() noexcept { return shared_provider<DateTimeFormatInfo>(false); }
  static Calendar* get_Calendar(Arena& arena, [[maybe_unused]] DateTimeFormatInfo* self) noexcept {
    return arena.make<Calendar>();
  }
  static DayOfWeek get_FirstDayOfWeek([[maybe_unused]] DateTimeFormatInfo* self) noexcept { return DayOfWeek::Sunday; }
  static CalendarWeekRule get_CalendarWeekRule([[maybe_unused]] DateTimeFormatInfo* self) noexcept {
    return CalendarWeekRule::FirstDay;
  }

  static String GetMonthName(Arena& arena, DateTimeFormatInfo* self, int32_t month);
  static String GetDayName(Arena& arena, DateTimeFormatInfo* self, DayOfWeek dayofweek);
  static String GetAbbreviatedMonthName(Arena& arena, DateTimeFormatInfo* self, int32_t month) {
    return slice(GetMonthName(arena, self, month), 0, month == 13 ? 0 : 3);
  }
  static String GetAbbreviatedDayName(Arena& arena, DateTimeFormatInfo* self, DayOfWeek dayofweek) {
    return slice(GetDayName(arena, self, dayofweek), 0, 3);
  }

  static String get_ShortDatePattern(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return pattern(arena, self, 'd');
  }
  static String get_LongDatePattern(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return pattern(arena, self, 'D');
  }
  static String get_ShortTimePattern(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return pattern(arena, self, 't');
  }
  static String get_LongTimePattern(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return pattern(arena, self, 'T');
  }

 private:
  static String pattern(Arena& arena, const DateTimeFormatInfo* info, char letter);
};

}  // namespace usql

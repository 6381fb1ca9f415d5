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
  static int32_t GetYear([[maybe_unused]] Calendar* self, DateTime time) noexcept {
    return DateTimeMembers::get_Year(time);
  }
  static int32_t GetMonth([[maybe_unused]] Calendar* self, DateTime time) noexcept {
    return DateTimeMembers::get_Month(time);
  }
  static int32_t GetDayOfMonth([[maybe_unused]] Calendar* self, DateTime time) noexcept {
    return DateTimeMembers::get_Day(time);
  }
  static bool IsLeapYear([[maybe_unused]] Calendar* self, int32_t year) { return DateTimeMembers::IsLeapYear(year); }
  static DateTime AddWeeks([[maybe_unused]] Calendar* self, DateTime time, int32_t weeks) {
    return DateTimeMembers::AddDays(time, 7.0 * weeks);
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

  static Array<String> get_MonthNames(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return names(arena, self, 1, 13, GetMonthName);
  }
  static Array<String> get_DayNames(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return names(arena, self, 0, 7, GetDayName);
  }
  static Array<String> get_AbbreviatedMonthNames(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return names(arena, self, 1, 13, GetAbbreviatedMonthName);
  }
  static Array<String> get_AbbreviatedDayNames(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return names(arena, self, 0, 7, GetAbbreviatedDayName);
  }
  static String get_AMDesignator([[maybe_unused]] DateTimeFormatInfo* self) noexcept { return "AM"_s; }
  static String get_PMDesignator([[maybe_unused]] DateTimeFormatInfo* self) noexcept { return "PM"_s; }
  static String get_DateSeparator([[maybe_unused]] DateTimeFormatInfo* self) noexcept { return "/"_s; }
  static String get_TimeSeparator([[maybe_unused]] DateTimeFormatInfo* self) noexcept { return ":"_s; }

  static String get_SortableDateTimePattern([[maybe_unused]] DateTimeFormatInfo* self) noexcept {
    return "yyyy'-'MM'-'dd'T'HH':'mm':'ss"_s;
  }
  static String get_FullDateTimePattern(Arena& arena, DateTimeFormatInfo* self) noexcept {
    return pattern(arena, self, 'F');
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

  template <class Key>
  static Array<String> names(Arena& arena, DateTimeFormatInfo* info, size_t first, size_t count,
                             String (*name)(Arena&, DateTimeFormatInfo*, Key)) {
    auto* all = arena.allocate<String>(count);
    for (size_t i = 0; i < count; ++i) all[i] = name(arena, info, static_cast<Key>(first + i));
    return {all, count};
  }
};

}  // namespace usql

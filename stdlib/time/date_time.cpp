// The members of dates that are too long or too rare to inline.
#include "stdlib/time/date_time.h"

#include "stdlib/core/memo_cache.h"
#include "stdlib/time/date_culture.h"
#include "stdlib/time/date_format.h"

namespace usql {
namespace {

constexpr int64_t kOleEpochTicks = date_ticks(1899, 12, 30);
constexpr int64_t kMillisecondsPerDay = kTicksPerDay / kTicksPerMillisecond;

String write_date(Arena& arena, Memo memo, DateTime clock, std::optional<int32_t> offset, String format,
                  const FormatProvider* provider) {
  const DateFormat& parsed = MemoCache<DateFormat>::get(memo, format.view(), has_invariant_dates(provider));
  return write_string(arena, parsed.max_size(), [&](char* out) { return parsed.write(out, clock, offset); });
}

}  // namespace

String format_value(Arena& arena, Memo memo, DateTime value, String format, const FormatProvider* provider) {
  return write_date(arena, memo, value, {}, format, provider);
}

String format_value(Arena& arena, Memo memo, DateTimeOffset value, String format, const FormatProvider* provider) {
  if (format.view() == "U") throw_format("U", "a DateTimeOffset format");
  if (format.size == 0)
    format = has_invariant_dates(provider) ? "MM/dd/yyyy HH:mm:ss zzz"_s : "M/d/yyyy h:mm:ss tt zzz"_s;
  return write_date(arena, memo, make_date_time(clock_ticks(value)), static_cast<int32_t>(value.offset_minutes), format,
                    provider);
}

void throw_date_out_of_range() {
  throw_exception("System.ArgumentOutOfRangeException", "the result is outside the range of dates");
}

void throw_no_such(std::string_view what, char separator, int32_t first, int32_t second, int32_t third) {
  throw_exception("System.ArgumentOutOfRangeException", "there is no " + std::string(what) + " " +
                                                            std::to_string(first) + separator + std::to_string(second) +
                                                            separator + std::to_string(third));
}

void throw_unparsed_date(String text, Array<String> formats) {
  check_not_null("formats", formats);
  std::string target = "a date in the format";
  for (const String& format : formats) target += (&format == formats.data ? " " : " or ") + in_quotes(format.view());
  throw_unparsed(Parsed::kMalformed, text, target);
}

template <class X>
bool parse_date(String text, DateTimeStyles styles, X& result) noexcept {
  result = {};
  DateReading reading;
  return read_date(text.view(), reading) && resolve(reading, styles, result);
}

template <class X>
bool parse_date(Memo memo, String text, Array<String> formats, const FormatProvider* provider, DateTimeStyles styles,
                X& result) {
  result = {};
  std::string_view rest = text.view();
  while (has_flag(styles, DateTimeStyles::AllowLeadingWhite) && !rest.empty() && ascii::is_space(rest.front()))
    rest.remove_prefix(1);
  while (has_flag(styles, DateTimeStyles::AllowTrailingWhite) && !rest.empty() && ascii::is_space(rest.back()))
    rest.remove_suffix(1);
  memo.fixed &= formats.size == 1;
  for (const String format : formats) {
    if (format.size == 0 || rest.empty()) return false;
    DateReading reading;
    const DateFormat& parsed = MemoCache<DateFormat>::get(memo, format.view(), has_invariant_dates(provider));
    if (parsed.read({rest.data(), rest.size()}, has_flag(styles, DateTimeStyles::AllowInnerWhite), reading))
      return resolve(reading, styles, result);
  }
  return false;
}

template bool parse_date(String, DateTimeStyles, DateTime&) noexcept;
template bool parse_date(String, DateTimeStyles, DateTimeOffset&) noexcept;
template bool parse_date(Memo, String, Array<String>, const FormatProvider*, DateTimeStyles, DateTime&);
template bool parse_date(Memo, String, Array<String>, const FormatProvider*, DateTimeStyles, DateTimeOffset&);

DateTime DateTimeMembers::FromBinary(int64_t dateData) {
  const DateTime value{static_cast<uint64_t>(dateData)};
  if (value.ticks() > kMaxTicks) throw_argument(std::to_string(dateData) + " is not the binary form of a DateTime");
  return dateData < 0 ? ToLocalTime(value) : value;
}

// Before the epoch, an OLE date's whole part counts back but its fraction still counts forward.
double DateTimeMembers::ToOADate(DateTime self) {
  const int64_t ticks = self.ticks() + (self.ticks() < kTicksPerDay ? kOleEpochTicks : 0);
  if (ticks < date_ticks(100, 1, 1)) throw_overflow("a date before the year 100", "an OLE date");
  int64_t milliseconds = (ticks - kOleEpochTicks) / kTicksPerMillisecond;
  const int64_t rest = milliseconds % kMillisecondsPerDay;
  if (rest < 0) milliseconds -= 2 * (kMillisecondsPerDay + rest);
  return static_cast<double>(milliseconds) / kMillisecondsPerDay;
}

DateTime DateTimeMembers::FromOADate(double d) {
  if (!(d > -657435 && d < 2958466)) throw_argument("the number is not an OLE date");
  auto milliseconds = static_cast<int64_t>(rounded_milliseconds(d, kTicksPerDay));
  if (milliseconds < 0) milliseconds -= 2 * (milliseconds % kMillisecondsPerDay);
  return New(kOleEpochTicks + milliseconds * kTicksPerMillisecond);
}

int32_t CalendarMembers::GetWeekOfYear(Calendar*, DateTime time, CalendarWeekRule rule, DayOfWeek firstDayOfWeek) {
  check_range("rule", static_cast<int32_t>(rule), 0, 2);
  check_range("firstDayOfWeek", static_cast<int32_t>(firstDayOfWeek), 0, 6);
  const int32_t days_needed = rule == CalendarWeekRule::FirstDay ? 1 : rule == CalendarWeekRule::FirstFullWeek ? 7 : 4;
  const int32_t day = day_number(time.ticks());
  // Days before a year's first week belong to the last week of the year before.
  for (int32_t year = DateTimeMembers::get_Year(time);; --year) {
    const int32_t new_year = year == 0 ? -366 : days_from_civil(year, 1, 1);
    const int32_t days_before = (new_year + 371 + 8 - static_cast<int32_t>(firstDayOfWeek)) % 7;
    const int32_t start = new_year - days_before + (7 - days_before < days_needed ? 7 : 0);
    if (day >= start) return (day - start) / 7 + 1;
  }
}

String DateTimeFormatInfoMembers::GetMonthName(Arena& arena, DateTimeFormatInfo*, int32_t month) {
  check_range("month", month, 1, 13);
  return copy(arena, month == 13 ? "" : kMonthNames[month - 1]);
}

String DateTimeFormatInfoMembers::GetDayName(Arena& arena, DateTimeFormatInfo*, DayOfWeek dayofweek) {
  check_range("dayofweek", static_cast<int32_t>(dayofweek), 0, 6);
  return copy(arena, kDayNames[static_cast<int32_t>(dayofweek)]);
}

String DateTimeFormatInfoMembers::pattern(Arena& arena, const DateTimeFormatInfo* info, char letter) {
  return copy(arena, expand_date_format(letter, info->invariant_dates));
}

}  // namespace usql

// The calendar, and dates and time spans to and from text.
#include <random>

#include "stdlib/time/date_culture.h"
#include "stdlib/time/date_format.h"
#include "tests/stdlib/fixture.h"

namespace usql {
namespace {

std::string round_trip(DateTime value) {
  char text[96];
  return {text, write_round_trip(text, value)};
}

TEST_CASE("day numbers count through every date") {
  int32_t days = 0;
  int32_t wrong = 0;
  for (int32_t year = 1; year <= 9999; ++year) {
    for (int32_t month = 1; month <= 12; ++month) {
      const int32_t last = days_in_month(year, month);
      for (const int32_t day : {1, last}) {
        const CivilDate date = civil_from_days(days + day - 1);
        wrong += days_from_civil(year, month, day) != days + day - 1 || date.year != year || date.month != month ||
                 date.day != day;
      }
      days += last;
    }
  }
  CHECK(wrong == 0);
  CHECK(days * kTicksPerDay - 1 == kMaxTicks);
}

TEST_CASE("DateTime.Parse reads en-US's forms") {
  const std::pair<const char*, const char*> cases[] = {
      {"2016-02-29", "2016-02-29T00:00:00.0000000"},
      {"2016-02-29T13:05:09.5Z", "2016-02-29T13:05:09.5000000+00:00"},
      {"2016-02-29 13:05:09.123456789", "2016-02-29T13:05:09.1234568"},
      {"2016-02-29T01:05-08:00", "2016-02-29T09:05:00.0000000+00:00"},
      {" 2016/2/9 ", "2016-02-09T00:00:00.0000000"},
      {"2016-02", "2016-02-01T00:00:00.0000000"},
      {"3/4/16 12:05 am", "2016-03-04T00:05:00.0000000"},
      {"03.04.1930 5 PM", "1930-03-04T17:00:00.0000000"},
      {"March 5, 2016", "2016-03-05T00:00:00.0000000"},
      {"05-Mar-99", "1999-03-05T00:00:00.0000000"},
      {"Thu, 04 Mar 2021 05:06:07 GMT", "2021-03-04T05:06:07.0000000+00:00"},
  };
  DateTime value;
  for (const auto& [text, expected] : cases)
    CHECK((try_parse_date_time(text, value) ? round_trip(value) : text) == expected);
  for (const char* text :
       {"", "2015-02-29", "13/1/2016", "20160229", "2016-02-29 24:00:00", "Fri, 04 Mar 2021", "1/1/2016 13:00 AM"}) {
    CHECK_MESSAGE(!try_parse_date_time(text, value), text);
  }
}

// Returns whether it is a date. A leading blank sends a text to the free form.
bool check_against_free_form(const std::string& text) {
  DateTime direct;
  DateTime free;
  const bool is_date = try_parse_date_time(text, direct);
  if (is_date != try_parse_date_time(' ' + text, free) || (is_date && direct.bits != free.bits)) FAIL(text);
  return is_date;
}

TEST_CASE("an ISO time with an offset is read as the free form reads it") {
  std::mt19937 random(4);
  int accepted = 0;
  for (int round = 0; round < 50'000; ++round) {
    const auto two = [&](uint32_t bound) { return std::to_string(100 + random() % bound).substr(1); };
    std::string text = std::array{"0001-01-01T", "2016-02-29 ", "9999-12-31T"}[random() % 3] + two(25) + ":05:09";
    text += std::array{"", ".5", ".1234567", ".12345678"}[random() % 4];
    text += "+-"[random() % 2] + two(16) + std::array{":", ":", ""}[random() % 3] + (random() % 5 != 0 ? two(61) : "");
    if (round % 4 == 0) text[19 + random() % (text.size() - 19)] = "0 +:.Z"[random() % 6];
    accepted += check_against_free_form(text);
  }
  CHECK(accepted > 20'000);
}

TEST_CASE("the usual American form is read as the free form reads it") {
  std::mt19937 random(3);
  int accepted = 0;
  for (int round = 0; round < 100'000; ++round) {
    const auto part = [&](const char* before, uint32_t bound) {
      return before + std::string(random() % 4 == 0, '0') + std::to_string(random() % bound);
    };
    std::string text = part("", 14);
    for (const auto& [before, bound] : {std::pair("/", 33), {"/", 10100}, {" ", 25}, {":", 61}, {":", 61}}) {
      if (random() % 12 != 0) text += part(before, bound);
    }
    text += std::array{"", " AM", " PM"}[random() % 3];
    if (round % 4 == 0) text[random() % text.size()] = "0 /:.AZ\0"[random() % 8];
    accepted += check_against_free_form(text);
  }
  CHECK(accepted > 20'000);
}

// A leading "%K" writes and reads nothing here, but leaves no field at a fixed position.
TEST_CASE_FIXTURE(Fixture, "fields at fixed positions are written and read as any others") {
  std::mt19937_64 random(9);
  const char* const pieces[] = {"yyyy", "yy", "MM", "MMM", "M",    "dd", "ddd", "HH",
                                "hh",   "mm", "ss", "tt",  ".FFF", " ",  "/",   "'é, '"};
  int wrong = 0;
  int read = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string pattern = "''";
    for (uint64_t count = 1 + random() % 12; count > 0; --count) pattern += pieces[random() % std::size(pieces)];
    const DateFormat fixed(pattern);
    const DateFormat loose("%K" + pattern);
    const DateTime value = make_date_time(static_cast<int64_t>(random() % kMaxTicks));
    const auto write = [&](const DateFormat& format) {
      return str(write_string(arena, format.max_size(), [&](char* out) { return format.write(out, value); }));
    };
    std::string text = write(fixed);
    wrong += text != write(loose);
    if (round % 2 == 0 && !text.empty()) text[random() % text.size()] = "0139AaPM/ "[random() % 10];
    DateReading first;
    DateReading second;
    const bool is_read = fixed.read(s(text), false, first);
    wrong += is_read != loose.read(s(text), false, second) || (is_read && first.ticks != second.ticks);
    read += is_read;
  }
  CHECK(wrong == 0);
  CHECK(read > 5000);
}

TEST_CASE_FIXTURE(Fixture, "date formats") {
  const DateTime value = DateTimeMembers::New(2016, 2, 29, 13, 5, 9, 123);
  const std::pair<const char*, const char*> cases[] = {
      {"", "2/29/2016 1:05:09 PM"},
      {"D", "Monday, February 29, 2016"},
      {"r", "Mon, 29 Feb 2016 13:05:09 GMT"},
      {"%d", "29"},
      {"yyyy-mm-DD", "2016-05-DD"},
      {"ss.FFFFFF", "09.123"},
      {"yy hh:mm tZ", "16 01:05 PZ"},
      {R"('Day' d 'of' MMM \a\t H)", "Day 29 of Feb at 13"},
      {"h", "FormatException"},
      {"ffffffff", "FormatException"},
      {"d 'x", "FormatException"},
  };
  for (const auto& [format, expected] : cases)
    CHECK(outcome([&] { return str(format_value(arena, {}, value, s(format), nullptr)); }) == expected);
  CHECK(str(format_value(arena, {}, DateTime{}, "ss.FF"_s, nullptr)) == "00");
  CHECK(str(format_value(arena, {}, value, {}, CultureInfoMembers::get_InvariantCulture())) == "02/29/2016 13:05:09");
  CHECK(str(format_value(arena, {}, DateTimeOffsetMembers::New(value, {-7 * kTicksPerHour}), {}, nullptr)) ==
        "2/29/2016 1:05:09 PM -07:00");
}

TEST_CASE_FIXTURE(Fixture, "DateTime.ParseExact") {
  const auto parse = [&](const char* text, const char* format) {
    return outcome([&] { return round_trip(DateTimeMembers::ParseExact({}, s(text), s(format), nullptr)); });
  };
  CHECK(parse("2/9/16 1:05 PM", "M/d/yy h:mm tt") == "2016-02-09T13:05:00.0000000");
  CHECK(parse("29/Feb/2016:13:05:09 +0100", "dd/MMM/yyyy:HH:mm:ss zzz") == "2016-02-29T12:05:09.0000000+00:00");
  CHECK(parse("20160229 09", "yyyyMMdd ss.FFF") == "2016-02-29T00:00:09.0000000");
  CHECK(parse("2016-02-29 13", "yyyy-MM-dd hh") == "FormatException");
  CHECK(parse("2016-2-29", "yyyy-MM-dd") == "FormatException");
  DateTime unread;
  CHECK(!try_parse_date_time("404300002:5", unread));
}

TEST_CASE("date arithmetic") {
  const DateTime leap_day = DateTimeMembers::New(2016, 2, 29);
  CHECK(round_trip(DateTimeMembers::AddYears(leap_day, -1)) == "2015-02-28T00:00:00.0000000");
  CHECK(round_trip(DateTimeMembers::AddSeconds(leap_day, 0.0016)) == "2016-02-29T00:00:00.0020000");
  CHECK_RAISES(DateTimeMembers::AddDays({}, -7), "ArgumentOutOfRangeException");
  CHECK(DateTimeMembers::ToOADate(leap_day) == 42429);
  CHECK(round_trip(DateTimeMembers::FromOADate(-1.25)) == "1899-12-29T06:00:00.0000000");
  CHECK(CalendarMembers::GetWeekOfYear(nullptr, DateTimeMembers::New(2016, 1, 1), CalendarWeekRule::FirstFourDayWeek,
                                       DayOfWeek::Monday) == 53);
  CHECK(CalendarMembers::GetWeekOfYear(nullptr, leap_day, CalendarWeekRule::FirstDay, DayOfWeek::Sunday) == 10);
}

TEST_CASE_FIXTURE(Fixture, "time spans as text") {
  const auto reformat = [&](const char* text, const char* format) {
    return outcome([&] { return str(format_value(arena, {}, TimeSpanMembers::Parse(s(text)), s(format), nullptr)); });
  };
  CHECK(reformat("-1.2:3:4.5", "") == "-1.02:03:04.5000000");
  CHECK(reformat("1:2:3:4.5", "g") == "1:2:03:04.5");
  CHECK(reformat("24:00:00", "") == "24.00:00:00");
  CHECK(reformat("6", "G") == "6:00:00:00.0000000");
  CHECK(reformat("1.18:00", R"(d\.hh\:mm)") == "1.18:00");
  CHECK(reformat("1:00", "hh:mm") == "FormatException");
  CHECK(reformat("1:60", "") == "OverflowException");
  CHECK(TimeSpanMembers::ParseExact({}, s("0130"), s("hhmm"), nullptr).ticks == 90 * kTicksPerMinute);
}

}  // namespace
}  // namespace usql

// Parsing dates: ISO 8601 and en-US's usual form directly, its free form, and exact formats.
#include <algorithm>
#include <span>

#include "stdlib/numbers/digits.h"
#include "stdlib/text/ascii.h"
#include "stdlib/time/date_format.h"

namespace usql {
namespace {

using ascii::Cursor;

constexpr int32_t kUnset = DateParts::kUnset;
constexpr int32_t kLargestOffset = 14 * 60;

// The parts of a date as they are found.
struct Parts : DateParts {
  int32_t fraction = kUnset;
  std::optional<int32_t> offset_minutes;
  bool names_utc = false;

  USQL_INLINE bool finish(DateReading& result) {
    result = {0, offset_minutes, names_utc, year != kUnset || month != kUnset || day != kUnset};
    if (result.has_date) {
      if (year == kUnset) year = civil_from_ticks(ticks_now()).year;
      if (month == kUnset) month = 1;
      if (day == kUnset) day = 1;
      if (!is_valid_date(year, month, day)) return false;
      result.ticks = date_ticks(year, month, day);
      if (weekday != kUnset && weekday != weekday_of(result.ticks)) return false;
    }
    for (int32_t* part : {&hour, &minute, &second, &fraction}) *part = std::max(*part, 0);
    if (hour > 12 && half_day == 0) return false;
    if (half_day != kUnset) hour = hour <= 12 ? hour % 12 + 12 * half_day : hour;
    if (!is_valid_time(hour, minute, second)) return false;
    result.ticks += time_ticks(hour, minute, second) + fraction;
    return result.ticks <= kMaxTicks && std::abs(offset_minutes.value_or(0)) <= kLargestOffset;
  }

  bool set_utc() {
    names_utc = true;
    return !std::exchange(offset_minutes, 0);
  }
};

int32_t widen_year(int32_t year) { return year + (year <= 29 ? 2000 : 1900); }

// Digits after the point as ticks, rounded.
int32_t fraction_ticks(std::string_view digits) {
  int32_t ticks = 0;
  for (size_t i = 0; i < 7; ++i) ticks = ticks * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return ticks + int32_t{digits.size() > 7 && digits[7] >= '5'};
}

// +h, +hh, +hmm, +hhmm or +h:mm.
bool take_offset(Cursor& in, Parts& parts) {
  const char sign = in.next();
  const size_t before = in.rest.size();
  int32_t hours = 0;
  int32_t minutes = 0;
  if ((sign != '+' && sign != '-') || !in.take_number(1, 4, hours)) return false;
  if (before - in.rest.size() > 2) {
    minutes = hours % 100;
    hours /= 100;
  } else if (in.take(':') && !in.take_number(1, 2, minutes)) {
    return false;
  }
  return minutes < 60 && !std::exchange(parts.offset_minutes, (hours * 60 + minutes) * (sign == '-' ? -1 : 1));
}

// yyyy-MM-dd, alone or with THH:mm:ss, a fraction, and Z or an offset. Anything else is left to the free form.
bool read_iso(std::string_view text, DateReading& result) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return false;
  bool all_digits = true;
  const auto pair = [&](size_t at) {
    all_digits &= ascii::is_digit(text[at]) && ascii::is_digit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const CivilDate date{pair(0) * 100 + pair(2), pair(5), pair(8)};
  if (!all_digits || !is_valid_date(date.year, date.month, date.day)) return false;
  result = {date_ticks(date.year, date.month, date.day)};
  if (text.size() == 10) return true;
  if (text.size() < 19 || (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':') return false;
  const int32_t hour = pair(11);
  const int32_t minute = pair(14);
  const int32_t second = pair(17);
  result.ticks += time_ticks(hour, minute, second);
  Cursor in{text.substr(19)};
  if (ascii::is_digit(in.peek(1)) && in.take('.')) result.ticks += fraction_ticks(in.take_while(ascii::is_digit, 7));
  result.names_utc = in.take('Z');
  if (result.names_utc) {
    result.offset_minutes = 0;
  } else if (Parts parts; !in.at_end()) {
    if (!take_offset(in, parts) || std::abs(*parts.offset_minutes) > kLargestOffset) return false;
    result.offset_minutes = parts.offset_minutes;
  }
  return all_digits && in.at_end() && is_valid_time(hour, minute, second);
}

// M/d/yyyy, alone or with h:mm, seconds and AM or PM. No branch depends on how many digits a number has.
bool read_american(std::string_view text, DateReading& result) {
  char padded[32] = {};
  if (text.size() > std::size("12/31/2000 12:00:00 AM") - 1) return false;
  const char* at = padded;
  const char* const end = at + text.copy(padded, sizeof padded);
  bool fits = true;
  const auto number = [&](bool has_two) {
    const bool is_long = ascii::is_digit(at[1]);
    fits &= ascii::is_digit(at[0]) && (is_long || !has_two);
    const int32_t value = (at[0] - '0') + is_long * ((at[0] - '0') * 9 + at[1] - '0');
    at += 1 + is_long;
    return value;
  };
  const auto after = [&](char separator, bool has_two) {
    fits &= *at++ == separator;
    return number(has_two);
  };
  Parts parts;
  parts.month = number(false);
  parts.day = after('/', false);
  parts.year = 100 * after('/', true);
  parts.year += number(true);
  if (at < end) {
    parts.hour = after(' ', false);
    parts.minute = after(':', true);
    if (*at == ':') parts.second = after(':', true);
    // Mornings and afternoons come mixed, so they take one path.
    const int32_t is_late = at[1] == 'P';
    if (at[0] == ' ' && at[1] - is_late * ('P' - 'A') == 'A' && at[2] == 'M') {
      parts.half_day = is_late;
      at += 3;
    }
  }
  return fits && at == end && parts.finish(result);
}

// Collects a time, names and up to three date numbers in any order, then decides which number is which.
class FreeFormReader {
 public:
  explicit FreeFormReader(std::string_view text) : in_{text} {}

  bool read(DateReading& result) {
    for (skip_filler(); !in_.at_end(); skip_filler()) {
      if (!read_piece()) return false;
    }
    if (parts_.half_day != kUnset && parts_.hour == kUnset) return false;
    return (parts_.month != kUnset ? place_around_month() : place_numbers()) && parts_.finish(result);
  }

 private:
  void skip_filler() {
    while (!in_.take_while(ascii::is_space).empty() || in_.take(',') || in_.take('.') || in_.take('\0') ||
           in_.take("\u00A0")) {
    }
  }

  bool read_piece() {
    const char c = in_.peek();
    if (ascii::is_digit(c)) return read_number();
    if (ascii::is_letter(c)) return read_word();
    return (parts_.hour != kUnset || count_ >= 2) && take_offset(in_, parts_);
  }

  // A date separator must have more of the date after it. After a whole date, a sign starts an offset.
  bool skip_date_separator() {
    in_.skip_spaces();
    if (count_ + int{parts_.month != kUnset} >= 3 || !(in_.take('/') || in_.take('-'))) return true;
    in_.skip_spaces();
    return ascii::is_alphanumeric(in_.peek());
  }

  bool read_number() {
    const size_t before = in_.rest.size();
    int32_t value = 0;
    in_.take_number(1, 9, value);
    const size_t digits = before - in_.rest.size();
    in_.skip_spaces();
    Cursor ahead = in_;
    const std::string_view word = ahead.take_while(ascii::is_letter);
    const bool before_half_day = ascii::equal_ignoring_case(word, "AM") || ascii::equal_ignoring_case(word, "PM");
    if (in_.peek() == ':' || (before_half_day && parts_.hour == kUnset)) return digits <= 2 && read_time(value);
    if (count_ == 3 || digits > 8) return false;
    if (digits > 2 && std::exchange(year_at_, count_) != kUnset) return false;
    numbers_[count_++] = value;
    return skip_date_separator();
  }

  bool read_time(int32_t hour) {
    if (std::exchange(parts_.hour, hour) != kUnset) return false;
    for (int32_t* part : {&parts_.minute, &parts_.second}) {
      if (!in_.take(':')) return true;
      in_.skip_spaces();
      if (!in_.take_number(1, 2, *part) || ascii::is_digit(in_.peek())) return false;
      in_.skip_spaces();
    }
    if (!in_.take('.')) return true;
    const std::string_view digits = in_.take_while(ascii::is_digit);
    parts_.fraction = fraction_ticks(digits);
    return !digits.empty();
  }

  bool read_word() {
    const std::string_view word = in_.take_while(ascii::is_letter);
    const auto is = [word](std::string_view name) { return ascii::equal_ignoring_case(word, name); };
    if (is("T")) return count_ > 0 && ascii::is_digit(in_.peek());
    if (is("AM") || is("PM")) return std::exchange(parts_.half_day, int32_t{is("PM")}) == kUnset;
    if (is("Z") || is("GMT")) return parts_.set_utc();
    for (int32_t i = 0; i < 12; ++i) {
      if (is(kMonthNames[i]) || is(kMonthNames[i].substr(0, 3))) {
        return std::exchange(parts_.month, i + 1) == kUnset && skip_date_separator();
      }
    }
    for (int32_t i = 0; i < 7; ++i) {
      if (is(kDayNames[i]) || is(kDayNames[i].substr(0, 3))) return std::exchange(parts_.weekday, i) == kUnset;
    }
    return false;
  }

  bool place_around_month() {
    if (count_ == 1) {
      (year_at_ == 0 ? parts_.year : parts_.day) = numbers_[0];
    } else if (count_ == 2 && year_at_ != kUnset) {
      parts_.year = numbers_[year_at_];
      parts_.day = numbers_[1 - year_at_];
    } else if (count_ == 2) {
      const int day_at = is_valid_date(widen_year(numbers_[1]), parts_.month, numbers_[0]) ? 0 : 1;
      parts_.day = numbers_[day_at];
      parts_.year = widen_year(numbers_[1 - day_at]);
    }
    return count_ == 1 || count_ == 2;
  }

  bool place_numbers() {
    if (count_ < 2) return count_ == 0 && parts_.hour != kUnset;
    if (year_at_ != kUnset) {
      parts_.year = numbers_[year_at_];
      std::copy(numbers_ + year_at_ + 1, numbers_ + count_, numbers_ + year_at_);
      --count_;
    } else if (count_ == 3) {
      parts_.year = widen_year(numbers_[2]);
    }
    parts_.month = numbers_[0];
    if (count_ > 1) parts_.day = numbers_[1];
    return true;
  }

  Cursor in_;
  Parts parts_;
  int32_t numbers_[3] = {};
  int count_ = 0;
  int year_at_ = kUnset;  // Which of the numbers had more than two digits.
};

// A format may give a part twice, if the text agrees with itself.
bool set_part(int32_t& part, int32_t value) {
  const int32_t before = std::exchange(part, value);
  return before == kUnset || before == value;
}

bool take_part(Cursor& in, int32_t count, int32_t& part) {
  int32_t value = 0;
  return in.take_number(count == 1 ? 1 : 2, 2, value) && set_part(part, value);
}

bool take_name(Cursor& in, std::span<const std::string_view> names, size_t length, int32_t first, int32_t& part) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (in.take_ignoring_case(names[i].substr(0, length))) return set_part(part, first + static_cast<int32_t>(i));
  }
  return false;
}

bool take_literal(Cursor& in, std::string_view literal, bool before_optional_fraction, bool allow_white) {
  for (size_t i = 0; i < literal.size(); ++i) {
    if (allow_white) in.skip_spaces();
    if (in.take(literal[i]) || (allow_white && literal[i] == ' ')) continue;
    if (literal[i] != '.' || i + 1 != literal.size() || !before_optional_fraction) return false;
  }
  return true;
}

bool take_field(Cursor& in, const FormatField& field, Parts& parts) {
  static constexpr std::string_view kHalfDays[] = {"AM", "PM"};
  const auto count = static_cast<size_t>(field.count);
  const size_t name_length = count == 3 ? 3 : std::string_view::npos;
  int32_t value = 0;
  switch (field.letter) {
    case 'y':
      if (count <= 2) return in.take_number(count, 2, value) && set_part(parts.year, widen_year(value));
      return count <= 9 && in.take_number(count, std::max<size_t>(count, 4), value) && set_part(parts.year, value);
    case 'M':
      return count <= 2 ? take_part(in, field.count, parts.month)
                        : take_name(in, kMonthNames, name_length, 1, parts.month);
    case 'd':
      return count <= 2 ? take_part(in, field.count, parts.day)
                        : take_name(in, kDayNames, name_length, 0, parts.weekday);
    case 'h':
    case 'H': return take_part(in, field.count, parts.hour);
    case 'm': return take_part(in, field.count, parts.minute);
    case 's': return take_part(in, field.count, parts.second);
    case 't': return take_name(in, kHalfDays, count, 0, parts.half_day);
    case 'g': return in.take_ignoring_case("A.D.") || in.take_ignoring_case("AD");
    case 'Z': return in.take('Z') && parts.set_utc();
    case 'z': return take_offset(in, parts);
    case 'K': return in.take('Z') ? parts.set_utc() : !ascii::is_one_of(in.peek(), "+-") || take_offset(in, parts);
    default: {
      const std::string_view digits = in.take_while(ascii::is_digit, count);
      return (field.letter == 'F' || digits.size() == count) && set_part(parts.fraction, fraction_ticks(digits));
    }
  }
}

}  // namespace

bool read_date(std::string_view text, DateReading& result) noexcept {
  return read_iso(text, result) || read_american(text, result) || FreeFormReader(text).read(result);
}

bool resolve(const DateReading& reading, DateTimeStyles styles, DateTimeOffset& result) noexcept {
  const int64_t offset = reading.offset_minutes.value_or(0);
  int64_t ticks = reading.ticks - offset * kTicksPerMinute;
  if (!reading.has_date && !has_flag(styles, DateTimeStyles::NoCurrentDateDefault))
    ticks += day_number(ticks_now()) * kTicksPerDay;
  if (ticks < 0 || ticks > kMaxTicks) return false;
  result = {ticks, has_flag(styles, DateTimeStyles::AdjustToUniversal) ? 0 : offset};
  return true;
}

bool resolve(const DateReading& reading, DateTimeStyles styles, DateTime& result) noexcept {
  DateTimeOffset instant;
  if (!resolve(reading, styles, instant)) return false;
  DateTimeKind kind = DateTimeKind::Unspecified;
  if (reading.offset_minutes || has_flag(styles, DateTimeStyles::AssumeLocal) ||
      has_flag(styles, DateTimeStyles::AssumeUniversal)) {
    const bool is_utc = has_flag(styles, DateTimeStyles::AdjustToUniversal) ||
                        (reading.names_utc && has_flag(styles, DateTimeStyles::RoundtripKind));
    kind = is_utc ? DateTimeKind::Utc : DateTimeKind::Local;
  }
  result = make_date_time(instant.utc_ticks, kind);
  return true;
}

bool try_parse_date_time(std::string_view text, DateTime& result) noexcept {
  DateReading reading;
  return read_date(text, reading) && resolve(reading, DateTimeStyles::None, result);
}

bool DateFormat::read(String text, bool allow_inner_white, DateReading& result) const noexcept {
  Parts parts;
  const bool is_laid_out = !allow_inner_white && layout_.read(text, parts);
  if (!is_laid_out) parts = {};
  Cursor in{text.view().substr(is_laid_out ? layout_.size() : 0)};
  for (size_t i = is_laid_out ? layout_.field_count() : 0; i < fields_.size(); ++i) {
    const FormatField& field = fields_[i];
    if (allow_inner_white) in.skip_spaces();
    if (field.letter != '\0') {
      if (!take_field(in, field, parts)) return false;
    } else if (!take_literal(in, field.literal, i + 1 < fields_.size() && fields_[i + 1].letter == 'F',
                             allow_inner_white)) {
      return false;
    }
  }
  if (has_clock_hour_) {
    if (parts.hour > 12) return false;
    parts.half_day = std::max(parts.half_day, 0);
  } else if (parts.half_day != kUnset && parts.hour != kUnset && parts.half_day != parts.hour / 12) {
    return false;
  }
  return in.at_end() && parts.finish(result);
}

}  // namespace usql

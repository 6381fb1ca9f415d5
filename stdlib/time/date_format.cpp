// Reading date format strings, and writing dates by them.
#include "stdlib/time/date_format.h"

#include <algorithm>
#include <chrono>

#include "stdlib/core/chance.h"
#include "stdlib/core/exception.h"
#include "stdlib/numbers/digits.h"
#include "stdlib/text/ascii.h"

namespace usql {
namespace {

char* write_text(char* out, std::string_view text) {
  if (text.size() != 1) return out + text.copy(out, text.size());
  *out = text[0];
  return out + 1;
}

// A value below 100, with a leading zero unless `count` is 1.
char* write_part(char* out, int32_t value, int32_t count) {
  if (count > 1 || value > 9) return write_two_digits(out, static_cast<uint32_t>(value));
  *out = static_cast<char>('0' + value);
  return out + 1;
}

char* write_name(char* out, std::string_view name, int32_t count) {
  return write_text(out, count == 3 ? name.substr(0, 3) : name);
}

char* write_year(char* out, int32_t year, int32_t count) {
  if (count <= 2) return write_part(out, year % 100, count);
  if (count > 4) out = std::fill_n(out, count - 4, '0');
  return write_digits(out, static_cast<uint64_t>(year), count == 3 && year < 1000 ? 3 : 4);
}

char* write_offset(char* out, int32_t minutes, int32_t count) {
  *out++ = minutes < 0 ? '-' : '+';
  out = write_part(out, std::abs(minutes) / 60, count);
  return count < 3 ? out : write_part(write_text(out, ":"), std::abs(minutes) % 60, 2);
}

char* write_kind(char* out, DateTime value) {
  if (kind_of(value) == DateTimeKind::Unspecified) return out;
  return kind_of(value) == DateTimeKind::Utc ? write_text(out, "Z") : write_offset(out, 0, 3);
}

}  // namespace

std::string expand_date_format(char letter, bool invariant) {
  const auto both = [invariant](char date, char time) {
    return expand_date_format(date, invariant) + " " + expand_date_format(time, invariant);
  };
  switch (letter) {
    case 'd': return invariant ? "MM/dd/yyyy" : "M/d/yyyy";
    case 'D': return invariant ? "dddd, dd MMMM yyyy" : "dddd, MMMM d, yyyy";
    case 't': return invariant ? "HH:mm" : "h:mm tt";
    case 'T': return invariant ? "HH:mm:ss" : "h:mm:ss tt";
    case 'f': return both('D', 't');
    case 'F':
    case 'U': return both('D', 'T');
    case 'g': return both('d', 't');
    case 'G': return both('d', 'T');
    case 'm':
    case 'M': return invariant ? "MMMM dd" : "MMMM d";
    case 'y':
    case 'Y': return invariant ? "yyyy MMMM" : "MMMM yyyy";
    case 'o':
    case 'O': return "yyyy-MM-ddTHH:mm:ss.fffffffK";
    case 'r':
    case 'R': return "ddd, dd MMM yyyy HH:mm:ss 'GMT'";
    case 's': return "yyyy-MM-ddTHH:mm:ss";
    case 'u': return "yyyy-MM-dd HH:mm:ss'Z'";
    default: return "";
  }
}

int64_t ticks_now() noexcept {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  const int64_t ticks =
      kUnixEpochTicks + std::chrono::duration_cast<std::chrono::nanoseconds>(since_epoch).count() / 100;
  return static_cast<int64_t>(filter_chance(static_cast<uint64_t>(ticks)));
}

char* write_round_trip(char* out, DateTime value) noexcept {
  const CivilDate date = civil_from_ticks(value.ticks());
  const auto second = static_cast<uint32_t>(second_of_day(value.ticks()));
  const uint64_t day = spread_digits(static_cast<uint64_t>(date.year * 10000 + date.month * 100 + date.day));
  const uint64_t time = spread_digits(second / 3600 * 10000 + second / 60 % 60 * 100 + second % 60) >> 16;
  // "0000-00-", "00T00:00" and ":00." with the digits added in.
  const uint64_t words[] = {0x2D30302D30303030 | (day & 0xFFFFFFFF) | (day >> 32 & 0xFFFF) << 40,
                            0x30303A3030543030 | day >> 48 | (time & 0xFFFF) << 24 | (time >> 16) << 48,
                            0x2E30303A | (time >> 32) << 8};
  std::memcpy(out, words, sizeof words);
  return write_kind(write_digits(out + 20, static_cast<uint64_t>(value.ticks() % kTicksPerSecond), 7), value);
}

std::optional<std::vector<FormatField>> split_format(std::string_view format, std::string_view letters,
                                                     bool bare_literals) {
  std::vector<FormatField> fields;
  const auto add_literal = [&fields](char c) {
    if (fields.empty() || fields.back().letter != '\0') fields.emplace_back();
    fields.back().literal += c;
  };
  for (ascii::Cursor in{format}; !in.at_end();) {
    const bool alone = in.take('%');
    if (alone && (in.at_end() || ascii::is_one_of(in.peek(), "%\\'\""))) return std::nullopt;
    const char c = in.next();
    if (c == '\'' || c == '"') {
      while (!in.take(c)) {
        in.take('\\');
        if (in.at_end()) return std::nullopt;
        add_literal(in.next());
      }
    } else if (c == '\\') {
      if (in.at_end()) return std::nullopt;
      add_literal(in.next());
    } else if (ascii::is_one_of(c, letters)) {
      int32_t count = 1;
      while (!alone && c != 'K' && c != 'Z' && in.take(c)) ++count;
      if (ascii::to_lower(c) == 'f' && count > 7) return std::nullopt;
      fields.push_back({c, count});
    } else if (bare_literals) {
      add_literal(c);
    } else {
      return std::nullopt;
    }
  }
  return fields;
}

char* write_fraction(char* out, const FormatField& field, uint64_t ticks) {
  write_digits(out, ticks, 7);
  char* end = out + field.count;
  while (field.letter == 'F' && end != out && end[-1] == '0') --end;
  return end;
}

DateFormat::DateFormat(std::string_view format, bool invariant) {
  if (format.empty()) format = "G";
  const bool is_standard = format.size() == 1;
  const std::string pattern = is_standard ? expand_date_format(format[0], invariant) : std::string(format);
  auto fields = split_format(pattern, "dfFghHKmMstyzZ", true);
  if (pattern.empty() || !fields) throw_format(format, "a date format");
  fields_ = std::move(*fields);
  layout_ = FixedLayout(fields_);
  has_clock_hour_ = std::ranges::contains(fields_, 'h', &FormatField::letter);
  is_round_trip_ = is_standard && ascii::to_lower(format[0]) == 'o';
  is_universal_ = is_standard && ascii::is_one_of(format[0], "rRu");
  // No name or offset is longer than "September".
  for (const FormatField& field : fields_)
    max_size_ += field.letter == '\0' ? field.literal.size() : static_cast<size_t>(std::max(field.count, 9));
}

char* DateFormat::write(char* out, DateTime value, std::optional<int32_t> offset_minutes) const noexcept {
  if (is_round_trip_ && !offset_minutes) return write_round_trip(out, value);
  const int32_t offset = offset_minutes.value_or(0);
  const int64_t ticks = value.ticks() - (is_universal_ ? offset * kTicksPerMinute : 0);
  const char* const begin = out;
  if (layout_.size() != 0) out = layout_.write(out, ticks);
  if (layout_.field_count() == fields_.size()) return out;
  const CivilDate date = civil_from_ticks(ticks);
  const int32_t second = second_of_day(ticks);
  const int32_t hour = second / 3600;
  for (const FormatField& field : std::span(fields_).subspan(layout_.field_count())) {
    const int32_t count = field.count;
    switch (field.letter) {
      case 'y': out = write_year(out, date.year, count); break;
      case 'M':
        out = count <= 2 ? write_part(out, date.month, count) : write_name(out, kMonthNames[date.month - 1], count);
        break;
      case 'd':
        out = count <= 2 ? write_part(out, date.day, count) : write_name(out, kDayNames[weekday_of(ticks)], count);
        break;
      case 'H': out = write_part(out, hour, count); break;
      case 'h': out = write_part(out, (hour + 11) % 12 + 1, count); break;
      case 'm': out = write_part(out, second / 60 % 60, count); break;
      case 's': out = write_part(out, second % 60, count); break;
      case 't': out = write_text(out, {hour < 12 ? "AM" : "PM", count == 1 ? 1U : 2U}); break;
      case 'g': out = write_text(out, "A.D."); break;
      case 'Z': *out++ = 'Z'; break;
      case 'z': out = write_offset(out, offset, count); break;
      case 'K': out = offset_minutes ? write_offset(out, offset, 3) : write_kind(out, value); break;
      case 'f':
      case 'F': {
        char* end = write_fraction(out, field, static_cast<uint64_t>(ticks % kTicksPerSecond));
        out = end == out && out != begin && out[-1] == '.' ? out - 1 : end;
        break;
      }
      default: out = write_text(out, field.literal);
    }
  }
  return out;
}

}  // namespace usql

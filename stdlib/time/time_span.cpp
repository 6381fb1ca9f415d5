// Time spans as text.
#include "stdlib/time/time_span.h"

#include <algorithm>

#include "stdlib/core/memo_cache.h"
#include "stdlib/text/builder.h"
#include "stdlib/time/date_format.h"

namespace usql {
namespace {

// The parts of a span's size.
struct SpanParts {
  int32_t days = 0;
  int32_t hours = 0;
  int32_t minutes = 0;
  int32_t seconds = 0;
  int32_t fraction = 0;

  static SpanParts of(TimeSpan span) {
    const uint64_t ticks = magnitude(span.ticks);
    const auto part = [ticks](uint64_t unit, uint64_t limit) { return static_cast<int32_t>(ticks / unit % limit); };
    return {part(kTicksPerDay, INT32_MAX), part(kTicksPerHour, 24), part(kTicksPerMinute, 60),
            part(kTicksPerSecond, 60), part(1, kTicksPerSecond)};
  }

  int32_t& named(char letter) {
    return letter == 'd' ? days : letter == 'h' ? hours : letter == 'm' ? minutes : seconds;
  }

  Parsed finish(bool negative, TimeSpan& result) const {
    if (!is_valid_time(hours, minutes, seconds)) return Parsed::kOverflow;
    const Int128 size = Int128{days} * kTicksPerDay + time_ticks(hours, minutes, seconds) + fraction;
    if (!fits<int64_t>(negative ? -size : size)) return Parsed::kOverflow;
    result = {static_cast<int64_t>(negative ? -size : size)};
    return Parsed::kOk;
  }

  // Returns how many digits there were.
  size_t take_fraction(ascii::Cursor& in, size_t most) {
    const size_t before = in.rest.size();
    in.take_number(0, most, fraction);
    const size_t count = before - in.rest.size();
    fraction *= static_cast<int32_t>(kPowersOfTen[7 - count]);
    return count;
  }
};

// No fields if the format is not valid.
struct SpanFormat {
  std::vector<FormatField> fields;

  SpanFormat(std::string_view format, int) {
    if (format.size() > 1) fields = split_format(format, "dhmsfF", false).value_or(fields);
    const auto too_long = [](const FormatField& field) {
      return field.count > (ascii::is_one_of(field.letter, "hms") ? 2 : 8);
    };
    if (std::any_of(fields.begin(), fields.end(), too_long)) fields.clear();
  }
};

bool is_standard(String format) { return format.size == 1 && ascii::is_one_of(format.data[0], "ctTgG"); }

void append_number(TextBuilder& out, int32_t value, int32_t least_digits) {
  char* at = out.room(kMaxNumberSize);
  const auto number = static_cast<uint64_t>(value);
  out.advance(number < kPowersOfTen[least_digits] ? write_digits(at, number, least_digits) : write_integer(at, number));
}

void append_fraction(TextBuilder& out, const FormatField& field, int32_t ticks) {
  out.advance(write_fraction(out.room(kMaxNumberSize), field, static_cast<uint64_t>(ticks)));
}

void append_standard(TextBuilder& out, TimeSpan value, char letter) {
  const SpanParts parts = SpanParts::of(value);
  if (value.ticks < 0) out.append('-');
  if (parts.days != 0 || letter == 'G') {
    append_number(out, parts.days, 1);
    out.append(ascii::to_lower(letter) == 'g' ? ':' : '.');
  }
  append_number(out, parts.hours, letter == 'g' ? 1 : 2);
  for (int32_t part : {parts.minutes, parts.seconds}) {
    out.append(':');
    append_number(out, part, 2);
  }
  if (parts.fraction == 0 && letter != 'G') return;
  out.append('.');
  append_fraction(out, {letter == 'g' ? 'F' : 'f', 7}, parts.fraction);
}

}  // namespace

String format_value(Arena& arena, Memo memo, TimeSpan value, String format, const FormatProvider*) {
  TextBuilder out(arena);
  if (format.size == 0 || is_standard(format)) {
    append_standard(out, value, format.size == 0 ? 'c' : format.data[0]);
    return out.finish();
  }
  const SpanFormat& custom = MemoCache<SpanFormat>::get(memo, format.view(), 0);
  if (custom.fields.empty())
    throw_format(format.view(), R"(a TimeSpan format, in which text must be escaped, as in hh\:mm)");
  SpanParts parts = SpanParts::of(value);
  for (const FormatField& field : custom.fields) {
    if (field.letter == '\0') {
      out.append(field.literal);
    } else if (ascii::to_lower(field.letter) == 'f') {
      append_fraction(out, field, parts.fraction);
    } else {
      append_number(out, parts.named(field.letter), field.count);
    }
  }
  return out.finish();
}

// d, or [d.]h:m[:s[.f]], or d:h:m:s[.f]. Three numbers are d:h:m if the first is too large for hours.
Parsed parse_time_span(String text, TimeSpan& result) noexcept {
  result = {};
  ascii::Cursor in{ascii::trim(text.view())};
  const bool negative = in.take('-');
  int32_t numbers[4] = {};
  size_t count = 1;
  if (!in.take_number(1, 9, numbers[0])) return Parsed::kMalformed;
  bool has_days = in.take('.');
  if (has_days && (!in.take_number(1, 9, numbers[count++]) || in.peek() != ':')) return Parsed::kMalformed;
  while (count < 4 && in.take(':')) {
    if (!in.take_number(1, 9, numbers[count++])) return Parsed::kMalformed;
  }
  SpanParts parts;
  const bool has_fraction = count >= (has_days ? 4U : 3U) && in.take('.');
  if (has_fraction && parts.take_fraction(in, 7) == 0) return Parsed::kMalformed;
  if (!in.at_end())
    return in.take_while(ascii::is_digit).empty() || !in.at_end() ? Parsed::kMalformed : Parsed::kOverflow;
  has_days |= count == 1 || count == 4 || (count == 3 && !has_fraction && numbers[0] > 23);
  for (size_t i = 0; i < count; ++i) parts.named("dhms"[has_days ? i : i + 1]) = numbers[i];
  return parts.finish(negative, result);
}

Parsed parse_time_span(Memo memo, String text, String format, TimeSpan& result) {
  if (is_standard(format)) return parse_time_span(text, result);
  result = {};
  const SpanFormat& custom = MemoCache<SpanFormat>::get(memo, format.view(), 0);
  ascii::Cursor in{text.view()};
  SpanParts parts;
  for (const FormatField& field : custom.fields) {
    const auto count = static_cast<size_t>(field.count);
    bool matches = false;
    if (field.letter == '\0') {
      matches = in.take(field.literal);
    } else if (ascii::to_lower(field.letter) == 'f') {
      matches = parts.take_fraction(in, count) == count || field.letter == 'F';
    } else {
      matches = in.take_number(count, count > 1 ? count : field.letter == 'd' ? 8 : 2, parts.named(field.letter));
    }
    if (!matches) return Parsed::kMalformed;
  }
  return in.at_end() && !custom.fields.empty() ? parts.finish(false, result) : Parsed::kMalformed;
}

TimeSpan TimeSpanMembers::Parse(String s) {
  TimeSpan result;
  const Parsed parsed = parse_time_span(s, result);
  if (parsed != Parsed::kOk) throw_unparsed(parsed, s, "a TimeSpan");
  return result;
}

TimeSpan TimeSpanMembers::ParseExact(Memo memo, String input, String format, FormatProvider*) {
  check_not_null("format", format);
  TimeSpan result;
  const Parsed parsed = parse_time_span(memo, input, format, result);
  if (parsed != Parsed::kOk) throw_unparsed(parsed, input, "a TimeSpan in the format " + in_quotes(format.view()));
  return result;
}

}  // namespace usql

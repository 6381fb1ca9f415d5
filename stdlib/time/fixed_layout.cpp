#include "stdlib/time/fixed_layout.h"

#include "stdlib/numbers/digits.h"
#include "stdlib/text/bytes.h"

namespace usql {
namespace {

constexpr size_t kNameSize = 3;

// The position among `names` of the abbreviation at `text`, or their count.
int32_t find_name(const char* text, std::span<const std::string_view> names) {
  size_t index = 0;
  while (index < names.size() && std::memcmp(text, names[index].data(), kNameSize) != 0) ++index;
  return static_cast<int32_t>(index);
}

}  // namespace

FixedLayout::FixedLayout(std::span<const FormatField> fields) {
  while (field_count_ < fields.size() && add(fields[field_count_])) ++field_count_;
  for (uint8_t piece = 0; piece < kPieceCount; ++piece) {
    if (!has(Piece{piece})) offsets_[piece] = size_;
  }
}

bool FixedLayout::add(const FormatField& field) {
  const size_t size = field.letter == '\0' ? field.literal.size() : static_cast<size_t>(field.count);
  if (size_ + size > kMostBytes) return false;
  if (field.letter == '\0') {
    literal_bytes_ |= block::first(size_ + size) & ~block::first(size_);
    size_ += static_cast<uint8_t>(field.literal.copy(literals_ + size_, size));
    return true;
  }
  switch (field.letter) {
    case 'y': return size == 4 && add(kCentury) && add(kYear);
    case 'M': return size == 2 ? add(kMonth, 1U << kMonthName) : size == kNameSize && add(kMonthName, 1U << kMonth);
    case 'd': return size == 2 ? add(kDay) : size == kNameSize && add(kDayName);
    case 'H': return size == 2 && add(kHour, 1U << kClockHour);
    case 'h': return size == 2 && add(kClockHour, 1U << kHour);
    case 'm': return size == 2 && add(kMinute);
    case 's': return size == 2 && add(kSecond);
    case 't': return size == 2 && add(kHalfDay);
    default: return false;
  }
}

// A part that the format gives twice ends the layout, since the two must be compared.
bool FixedLayout::add(Piece piece, uint32_t rivals) {
  if (has(piece) || (pieces_ & rivals) != 0) return false;
  pieces_ |= 1U << piece;
  offsets_[piece] = size_;
  if (piece < kHalfDay) digit_bytes_ |= 3U << size_;
  size_ += piece < kMonthName ? 2 : kNameSize;
  return true;
}

char* FixedLayout::write(char* out, int64_t ticks) const noexcept {
  std::memcpy(out, literals_, kMostBytes);
  const auto write_pair = [&](Piece piece, int32_t value) {
    write_two_digits(out + offsets_[piece], static_cast<uint32_t>(value));
  };
  const CivilDate date = civil_from_ticks(ticks);
  write_pair(kCentury, date.year / 100);
  write_pair(kYear, date.year % 100);
  write_pair(kMonth, date.month);
  write_pair(kDay, date.day);
  if (pieces_ >> kHour == 0) return out + size_;
  const int32_t second = second_of_day(ticks);
  const int32_t hour = second / 3600;
  write_pair(kHour, hour);
  write_pair(kClockHour, (hour + 11) % 12 + 1);
  write_pair(kMinute, second / 60 - hour * 60);
  write_pair(kSecond, second % 60);
  std::memcpy(out + offsets_[kHalfDay], &"AMPM"[hour / 12 * 2], 2);
  if (has(kMonthName)) std::memcpy(out + offsets_[kMonthName], kMonthNames[date.month - 1].data(), kNameSize);
  if (has(kDayName)) std::memcpy(out + offsets_[kDayName], kDayNames[weekday_of(ticks)].data(), kNameSize);
  return out + size_;
}

bool FixedLayout::read(String text, DateParts& parts) const noexcept {
  const char* data = text.data;
  if (text.size < size_ || (block::different(data, literals_) & literal_bytes_) != 0 ||
      ((block::below(data, '0') | ~block::below(data, '9' + 1)) & digit_bytes_) != 0) {
    return false;
  }
  const auto pair = [&](Piece piece) {
    const char* digits = data + offsets_[piece];
    return has(piece) ? (digits[0] - '0') * 10 + (digits[1] - '0') : DateParts::kUnset;
  };
  if (has(kYear)) parts.year = pair(kCentury) * 100 + pair(kYear);
  parts.month = has(kMonthName) ? find_name(data + offsets_[kMonthName], kMonthNames) + 1 : pair(kMonth);
  parts.day = pair(kDay);
  if (has(kDayName)) parts.weekday = find_name(data + offsets_[kDayName], kDayNames);
  parts.hour = pair(has(kHour) ? kHour : kClockHour);
  parts.minute = pair(kMinute);
  parts.second = pair(kSecond);
  if (has(kHalfDay)) {
    const char* letters = data + offsets_[kHalfDay];
    parts.half_day = int32_t{letters[0] == 'P'};
    if (letters[0] != 'A' + parts.half_day * ('P' - 'A') || letters[1] != 'M') return false;
  }
  return parts.month <= 12 && parts.weekday < 7;
}

}  // namespace usql

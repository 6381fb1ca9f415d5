// The start of a date format, as far as each field has one width. Its text is written and read by position.
#pragma once

#include <span>
#include <string>

#include "stdlib/time/calendar.h"

namespace usql {

// One piece of a custom date or time span format: a run of one pattern letter, or literal text.
struct FormatField {
  char letter = '\0';  // Zero for a literal.
  int32_t count = 0;
  std::string literal;
};

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kDayNames[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                 "Thursday", "Friday", "Saturday"};

// The numbers that a date's text gives.
struct DateParts {
  static constexpr int32_t kUnset = -1;

  int32_t year = kUnset;
  int32_t month = kUnset;
  int32_t day = kUnset;
  int32_t weekday = kUnset;
  int32_t hour = kUnset;
  int32_t minute = kUnset;
  int32_t second = kUnset;
  int32_t half_day = kUnset;  // 0 for AM, 1 for PM.
};

class FixedLayout {
 public:
  FixedLayout() = default;
  explicit FixedLayout(std::span<const FormatField> fields);

  // How many of the fields it covers, and how many bytes they take.
  size_t field_count() const { return field_count_; }
  size_t size() const { return size_; }

  // May write up to 32 bytes past the end that it returns.
  char* write(char* out, int64_t ticks) const noexcept;

  // Reads the first `size()` bytes, if they are spelled as `write` spells them.
  bool read(String text, DateParts& parts) const noexcept;

 private:
  // Those before kHalfDay are two digits.
  enum Piece : uint8_t {
    kCentury,
    kYear,
    kMonth,
    kDay,
    kHour,
    kClockHour,
    kMinute,
    kSecond,
    kHalfDay,
    kMonthName,
    kDayName,
    kPieceCount
  };
  static constexpr uint8_t kMostBytes = 32;

  bool add(const FormatField& field);
  bool add(Piece piece, uint32_t rivals = 0);
  bool has(Piece piece) const { return (pieces_ >> piece & 1) != 0; }

  char literals_[kMostBytes] = {};
  uint8_t offsets_[kPieceCount] = {};  // An absent piece is at the end.
  uint32_t pieces_ = 0;
  // A bit for each byte.
  uint32_t literal_bytes_ = 0;
  uint32_t digit_bytes_ = 0;
  uint8_t size_ = 0;
  uint8_t field_count_ = 0;
};

}  // namespace usql

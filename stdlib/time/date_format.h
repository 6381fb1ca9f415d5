// .NET's standard and custom date formats, read once and then used to write or to parse exactly.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stdlib/time/fixed_layout.h"

namespace usql {

// Resolves quotes, `\` and `%`. Characters outside `letters` are literals if `bare_literals`, and errors otherwise.
std::optional<std::vector<FormatField>> split_format(std::string_view format, std::string_view letters,
                                                     bool bare_literals);

// Writes the field `f` or `F` for the ticks within a second.
char* write_fraction(char* out, const FormatField& field, uint64_t ticks);

// What a date's text says, before any DateTimeStyles apply.
struct DateReading {
  int64_t ticks = 0;
  std::optional<int32_t> offset_minutes;
  bool names_utc = false;  // The zone was "Z" or "GMT".
  bool has_date = true;    // If not, `ticks` is a time of day.
};

// Reads any form that DateTime.Parse takes.
bool read_date(std::string_view text, DateReading& result) noexcept;

// Applies the styles. Fails, leaving `result` alone, if the instant is out of range.
bool resolve(const DateReading& reading, DateTimeStyles styles, DateTime& result) noexcept;
bool resolve(const DateReading& reading, DateTimeStyles styles, DateTimeOffset& result) noexcept;

// The custom format that a standard one stands for, or nothing.
std::string expand_date_format(char letter, bool invariant);

// Immutable, so workers may share one.
class DateFormat {
 public:
  // An empty format is "G". `invariant` picks the invariant culture's standard formats. Throws FormatException.
  explicit DateFormat(std::string_view format, bool invariant = false);

  size_t max_size() const { return max_size_; }

  // May write up to 32 bytes past the end that it returns. With an offset, `value` is a DateTimeOffset's clock time.
  char* write(char* out, DateTime value, std::optional<int32_t> offset_minutes = {}) const noexcept;

  // As ParseExact.
  bool read(String text, bool allow_inner_white, DateReading& result) const noexcept;

 private:
  std::vector<FormatField> fields_;
  FixedLayout layout_;
  size_t max_size_ = 0;
  bool is_round_trip_ = false;
  bool is_universal_ = false;
  bool has_clock_hour_ = false;
};

}  // namespace usql

// The placeholders of a file set's path, as in "/logs/{day:yyyy}/{name}.{*}". The compiler reads them too.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace usql::rt {

struct Placeholder {
  std::string name;  // "*" for the wildcard whose value is discarded.
  // Empty, or a date part such as "yyyy". The withdrawn spellings "*", "hh" and "h" are given as written.
  std::string format;

  bool is_wildcard() const { return name == "*"; }
  bool is_date_part() const { return !format.empty() && format != "*"; }
};

// Placeholder i stands between literals i and i + 1, so there is one more literal than there are placeholders.
struct PathPattern {
  std::vector<std::string> literals;
  std::vector<Placeholder> placeholders;
};

// Both throw std::runtime_error for a malformed pattern.
PathPattern parse_path_pattern(std::string_view path);
std::vector<Placeholder> placeholders(std::string_view path);

}  // namespace usql::rt

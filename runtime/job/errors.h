// How a job fails, and the pieces that its messages are made of.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace usql::rt {

// A finished message, which already says where the fault is. Any other exception gets the script's line put before it.
class JobError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Wrong flags: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Unwinds a task because an earlier one has failed.
struct Cancelled {};

inline void append_part(std::string& text, std::string_view part) { text += part; }
inline void append_part(std::string& text, char part) { text += part; }
template <std::integral Number>
void append_part(std::string& text, Number part) {
  text += std::to_string(part);
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

template <class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
  throw std::runtime_error(concat(parts...));
}

// "PATH: error: cannot ACTION: " and what `errno` says.
[[noreturn, gnu::cold]] void fail_on_file(std::string_view path, std::string_view action);

// "1 row", "2 rows".
std::string counted(uint64_t count, std::string_view noun);

// Users' text, made safe for a terminal: control characters and invalid bytes are escaped, and a long text is cut.
std::string printable(std::string_view text, size_t most = 300);

void print_message(std::string_view line);
// For a terminal: a last line that the next such line, or the next message, replaces. An empty one only erases.
void print_status(std::string_view line);

}  // namespace usql::rt

// .NET exceptions. Unless a lambda catches one, the worker adds the script line and the row, and the job fails.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace usql {

// what() reads "System.FormatException: ...".
class DotNetException : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The what() of the exception that a script last caught on this thread.
std::string& last_caught();

// `type` is a full name, such as "System.OverflowException".
[[noreturn, gnu::cold]] void throw_exception(std::string_view type, std::string_view message);

// The usual exceptions. `parameter` is a parameter's name, and `target` reads as in "an Int32".
[[noreturn, gnu::cold]] void throw_argument(std::string_view message);
[[noreturn, gnu::cold]] void throw_argument_null(std::string_view parameter);
[[noreturn, gnu::cold]] void throw_out_of_range(std::string_view parameter, int64_t value);
[[noreturn, gnu::cold]] void throw_index_out_of_range(int64_t index, int64_t length);
[[noreturn, gnu::cold]] void throw_format(std::string_view text, std::string_view target);
[[noreturn, gnu::cold]] void throw_overflow(std::string_view value, std::string_view target);
[[noreturn, gnu::cold]] void throw_invalid_cast(std::string_view from, std::string_view to);
[[noreturn, gnu::cold]] void throw_divide_by_zero();
[[noreturn, gnu::cold]] void throw_invalid_operation(std::string_view message);
[[noreturn, gnu::cold]] void throw_not_supported(std::string_view message);
[[noreturn, gnu::cold]] void throw_too_large();

// `text` in quotes for a message, cut short if it is long.
std::string in_quotes(std::string_view text);

// Throws unless `value` is from `least` to `most`.
inline void check_range(std::string_view parameter, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) [[unlikely]]
    throw_out_of_range(parameter, value);
}

// Throws unless `count` items from `start` lie within `length`.
inline void check_span(int64_t start, int64_t count, size_t length) {
  check_range("startIndex", start, 0, static_cast<int64_t>(length));
  check_range("count", count, 0, static_cast<int64_t>(length) - start);
}

// Like check_span, for the members that throw a plain ArgumentException when the span is too long.
void check_part(int64_t index, int64_t count, size_t length);

inline void check_index(int64_t index, size_t length) {
  check_range("index", index, 0, static_cast<int64_t>(length) - 1);
}

template <class X>
void check_not_null(std::string_view parameter, X* object) {
  if (object == nullptr) [[unlikely]]
    throw_argument_null(parameter);
}

// Throws if a string or array argument is null.
template <class X>
void check_not_null(std::string_view parameter, const X& value) {
  if (value.is_null()) [[unlikely]]
    throw_argument_null(parameter);
}

}  // namespace usql

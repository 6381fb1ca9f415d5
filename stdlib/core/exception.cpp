// The wording of .NET exceptions.
#include "stdlib/core/exception.h"

#include <initializer_list>

namespace usql {
namespace {

std::string join(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (std::string_view part : parts) text += part;
  return text;
}

}  // namespace

std::string in_quotes(std::string_view text) {
  size_t shown = 200;
  if (text.size() <= shown) return join({"'", text, "'"});
  while (shown > 0 && (text[shown] & 0xC0) == 0x80) --shown;
  return join({"'", text.substr(0, shown), "...'"});
}

std::string& last_caught() {
  thread_local std::string text;
  return text;
}

void throw_exception(std::string_view type, std::string_view message) {
  throw DotNetException(join({type, ": ", message}));
}

void throw_argument(std::string_view message) { throw_exception("System.ArgumentException", message); }

void throw_argument_null(std::string_view parameter) {
  throw_exception("System.ArgumentNullException", join({"the argument '", parameter, "' is null"}));
}

void throw_out_of_range(std::string_view parameter, int64_t value) {
  throw_exception("System.ArgumentOutOfRangeException",
                  join({"'", parameter, "' is ", std::to_string(value), ", which is out of range"}));
}

void throw_index_out_of_range(int64_t index, int64_t length) {
  throw_exception("System.IndexOutOfRangeException",
                  join({"the index is ", std::to_string(index), " but the length is ", std::to_string(length)}));
}

void throw_format(std::string_view text, std::string_view target) {
  throw_exception("System.FormatException", join({in_quotes(text), " cannot be read as ", target}));
}

void throw_overflow(std::string_view value, std::string_view target) {
  throw_exception("System.OverflowException", join({value, " is too large or too small for ", target}));
}

void throw_invalid_cast(std::string_view from, std::string_view to) {
  throw_exception("System.InvalidCastException", std::string(from) + " cannot be converted to " + std::string(to));
}

void throw_divide_by_zero() { throw_exception("System.DivideByZeroException", "the divisor is zero"); }

void throw_invalid_operation(std::string_view message) { throw_exception("System.InvalidOperationException", message); }

void throw_not_supported(std::string_view message) { throw_exception("System.NotSupportedException", message); }

void check_part(int64_t index, int64_t count, size_t length) {
  check_range("index", index, 0, INT32_MAX);
  check_range("count", count, 0, INT32_MAX);
  if (static_cast<size_t>(index + count) <= length) return;
  throw_argument(join({std::to_string(count), " items from index ", std::to_string(index), " do not fit a length of ",
                       std::to_string(length)}));
}

void throw_too_large() { throw_exception("System.OutOfMemoryException", "a single value is too large to hold"); }

}  // namespace usql

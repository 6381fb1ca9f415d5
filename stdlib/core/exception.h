// .NET exceptions. Scripts cannot catch them: the worker adds the script line and the row, and the job fails.
#pragma once

#include <stdexcept>
#include <string_view>

namespace usql {

// what() reads "System.FormatException: ...".
class DotNetException : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `type` is a full name, such as "System.OverflowException".
[[noreturn, gnu::cold]] void throw_exception(std::string_view type, std::string_view message);

}  // namespace usql

// The names in a job's line tables, on which the compiler and the profiler agree.
#pragma once

#include "runtime/profile/report.h"

namespace usql::rt {

// An operator's code is a function that was inlined into its pipeline. Its name is this, then the operator's id.
inline constexpr std::string_view kOperatorPrefix = "usql.operator";

// Demangled, and without parameters. A lambda goes by the function that it is in.
std::string plain_name(const char* symbol);

inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }
// The name of the file at `path`, with a number if one of `sources` has it already.
std::string unique_name(const std::vector<Report::Source>& sources, std::string_view path);

}  // namespace usql::rt

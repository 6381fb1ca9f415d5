// Guids as text.
#pragma once

#include <string_view>

#include "stdlib/core/values.h"

namespace usql {

inline constexpr size_t kGuidSize = 36;

// Reads 32 bare digits, or 8-4-4-4-12 digits alone or in braces, with no white space.
bool try_parse_guid(std::string_view text, Guid& result) noexcept;

// Writes 8-4-4-4-12 digits in lower case, and returns their end.
char* write_guid(char* out, Guid value) noexcept;

}  // namespace usql

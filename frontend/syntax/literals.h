// The values of C# literals.
#pragma once

#include "frontend/syntax/ast_expression.h"

namespace usql::syntax {

// Returns what is wrong with the number, or nothing.
std::optional<std::string_view> read_number(std::string_view spelling, ast::Literal& literal);

// Appends the character, escape or doubled quote at `offset` to `value`, and moves past it. False for a bad escape.
bool read_string_character(std::string_view text, size_t& offset, bool verbatim, std::string& value);

// The one UTF-16 unit that WTF-8 `value` holds, if it holds just one.
std::optional<char16_t> single_unit(std::string_view value);

}  // namespace usql::syntax

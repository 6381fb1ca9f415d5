// Script text to syntax tree.
#pragma once

#include "frontend/diagnostics/diagnostics.h"
#include "frontend/syntax/ast.h"

namespace usql {

// Together these bound the depth of a tree, so that later passes may recurse.
inline constexpr uint32_t kMaxNesting = 1000;
inline constexpr uint32_t kMaxChainLength = 5000;  // Operators, calls or joins that each wrap the one before.

// A statement with a syntax error is reported and left out, and parsing resumes after it.
ast::Script parse_script(const Sources& sources, uint32_t file, Diagnostics& diagnostics);

}  // namespace usql

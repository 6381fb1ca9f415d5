// The USING clause of EXTRACT and OUTPUT.
#pragma once

#include "frontend/check/context.h"

namespace usql::check {

enum class Direction : uint8_t { kRead, kWrite };

// Delimited text, unless there is an object.
struct Format {
  plan::TextFormat text;
  ExprPtr object;  // An IExtractor or IOutputter.
};

// Nothing after an error.
std::optional<Format> check_format(Context& context, const ast::Expression& expression, Direction direction);

}  // namespace usql::check

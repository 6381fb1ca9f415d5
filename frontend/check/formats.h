// The USING clause of EXTRACT and OUTPUT.
#pragma once

#include "frontend/check/context.h"

namespace usql::check {

enum class Direction : uint8_t { kRead, kWrite };

// Nothing after an error.
std::optional<plan::TextFormat> check_format(Context& context, const ast::Expression& expression, Direction direction);

}  // namespace usql::check

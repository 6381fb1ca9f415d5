// From a syntax tree to a plan.
#pragma once

#include <map>

#include "frontend/diagnostics/diagnostics.h"
#include "frontend/plan/environment.h"
#include "frontend/syntax/ast.h"

namespace usql::check {

// The plan is whole only if no error was reported. `parameters` are those of --param, by name without the `@`.
std::unique_ptr<plan::Plan> check_script(const ast::Script& script, const Library& library,
                                         const std::map<std::string, std::string>& parameters,
                                         plan::Environment& environment, Diagnostics& diagnostics);

}  // namespace usql::check

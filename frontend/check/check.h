// From a syntax tree to a plan.
#pragma once

#include <map>

#include "frontend/diagnostics/diagnostics.h"
#include "frontend/plan/environment.h"
#include "frontend/syntax/ast.h"

namespace usql::check {

// What the command line and the driver bring.
struct Host {
  // Stored definitions are added as they are used.
  Sources& sources;
  // Those of --param, by name without the `@`.
  const std::map<std::string, std::string>& parameters;
  std::string database;
  // Reads C++ into the library: a source file, then what it may include. Prints its errors, and returns whether there
  // were none. The same assembly may be given again.
  std::function<bool(const std::string& name, const std::vector<catalog::Part>& files)> add_assembly;
};

// The plan is whole only if no error was reported.
std::unique_ptr<plan::Plan> check_script(const ast::Script& script, const Library& library, const Host& host,
                                         plan::Environment& environment, Diagnostics& diagnostics);

}  // namespace usql::check

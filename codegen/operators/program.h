// A whole job as one module: its pipelines, its start-up code and `main`.
#pragma once

#include "codegen/expressions/unit.h"
#include "frontend/diagnostics/source.h"

namespace usql::codegen {

struct ProgramOptions {
  std::string cpu;
  std::string cpu_features;
  bool single_worker = false;
  std::vector<rt::Report::Source> code_behind;
  // For --describe.
  std::string compiler;
  std::vector<std::string> shared_libraries;
};

void generate_program(ir::Module& module, const plan::Plan& plan, const Library& library, const Sources& sources,
                      const ProgramOptions& options, Unit::ThunkNamer user_thunk);

}  // namespace usql::codegen

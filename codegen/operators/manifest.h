// What a job's --describe prints.
#pragma once

#include "codegen/operators/program.h"

namespace usql::codegen {

// One line of JSON. It holds nothing of the machine or the time, so the same sources give the same text.
std::string write_manifest(const plan::Plan& plan, const rt::Report& description, const ProgramOptions& options);

}  // namespace usql::codegen

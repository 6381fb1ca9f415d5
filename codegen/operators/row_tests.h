// The predicates that a scan applies to its own columns, as functions that judge an rt::Selection.
#pragma once

#include "codegen/expressions/emitter.h"

namespace usql::codegen {

// Sets the tests of an rt::ScanRequest.
void describe_tests(Frame& frame, const plan::Scan& scan, ir::Value request);

// The index at `position` of a selection's rows.
ir::Value selected_row(ir::Value rows, ir::Value position);

}  // namespace usql::codegen

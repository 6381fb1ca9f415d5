// What EXTRACT and OUTPUT generate whatever the format: paths, file columns and the pruning of files.
#pragma once

#include "codegen/operators/stage.h"

namespace usql::codegen {

// Writes an rt::Column into constant data.
void put_column(ir::Module& module, ir::Data& table, size_t offset, const std::string& name, TypeRef type);
// An array of rt::Column. Without `names`, the columns have their own.
ir::Symbol column_table(Unit& unit, const plan::Columns& columns, const std::string* names);

// Start-up values of a stage that is switched off are not evaluated, since their IF branch is not taken.
ir::Value if_enabled(Frame& frame, const ExprPtr& guard, const ir::Builder::Body& body);

// These fill the rt::InputFiles or rt::OutputFiles at `files`.
void describe_files(Frame& frame, const plan::Scan& scan, ir::Value files);
void describe_files(Frame& frame, const plan::Output& output, ir::Value files);

// Those of the scan's file columns that are `wanted`, from their Slots.
Row file_row(Frame& frame, const plan::Scan& scan, ir::Value values, const plan::Columns& wanted);
// A Slot for each of the output's path columns.
ir::Value path_values(Frame& frame, const plan::Output& output, const Row& row);

// The stages of formats other than text.
std::unique_ptr<Stage> make_column_scan(Graph& graph, const plan::Node& node);
std::unique_ptr<Stage> make_column_output(Graph& graph, const plan::Node& node);

}  // namespace usql::codegen

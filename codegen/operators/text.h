// Text files, for the stages that have to do with them.
#pragma once

#include "codegen/operators/files.h"
#include "codegen/operators/records.h"

namespace usql::codegen {

class OutputStage : public Stage {
 public:
  OutputStage(Graph& graph, const plan::Node& node);

  void consume(Frame& frame, size_t input, const Row& row) override;
  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override;

  // A row as the file will hold it.
  Piece line(Frame& frame, const Row& row);
  // From now on `consume` ignores its row and writes these bytes, which `line` made before a sort.
  void take_lines_from(ir::Value data, ir::Value size) { ready_line_ = {data, size}; }

 private:
  const plan::Output& output_;
  uint64_t buffer_;
  std::optional<std::pair<ir::Value, ir::Value>> ready_line_;
};

}  // namespace usql::codegen

// What ORDER BY and windows share: both hand their rows to the runtime's sort.
#pragma once

#include "codegen/operators/records.h"
#include "codegen/operators/stage.h"

namespace usql::codegen {

// A row of a GroupBatch, which may have to be paged in.
ir::Value record_of_group(ir::Builder& b, ir::Value batch, ir::Value index);

class SortingStage : public Stage {
 protected:
  SortingStage(Graph& graph, const plan::Node& node)
      : Stage(graph, node), buffer_(unit().allocate_locals(sizeof(rt::RecordBuffer))) {}

  void write(Frame& frame, const Row& row, const plan::Columns& partition, const std::vector<plan::SortKey>& order,
             const Piece& payload);
  // `offset` and `limit` may be null. With `cursors`, rows come as one GroupBatch for each partition.
  ir::Value create_sort(Frame& frame, ir::Value job, ir::Value pipeline, const ExprPtr& offset, const ExprPtr& limit,
                        uint32_t cursors);

 private:
  uint64_t buffer_;
};

}  // namespace usql::codegen

// What ORDER BY and windows share: both hand their rows to the runtime's sort.
#pragma once

#include "codegen/operators/keyed_records.h"
#include "codegen/operators/stage.h"

namespace usql::codegen {

// A row of a GroupBatch, which may have to be paged in.
ir::Value record_of_group(ir::Builder& b, ir::Value batch, ir::Value index);

class SortingStage : public Stage {
 protected:
  // `stored` are the columns that are read after the sort.
  SortingStage(Graph& graph, const plan::Node& node, plan::Columns partition, const std::vector<plan::SortKey>& order,
               plan::Columns stored);

  void write(Frame& frame, const Row& row) { write(frame, row, layout_.payload(frame, row)); }
  void write(Frame& frame, const Row& row, const Piece& payload);
  // An rt::SortOptions. `offset` and `limit` may be null. With `cursors`, rows come in GroupBatches.
  ir::Value sort_options(Frame& frame, const ExprPtr& offset, const ExprPtr& limit, uint32_t cursors) const;
  const KeyedLayout& layout() const { return layout_; }
  const plan::Columns& key_columns() const { return keys_; }
  // An rt::SortInput.
  ir::Value input(Frame& frame) const { return frame.local(input_); }

 private:
  plan::Columns partition_;
  plan::Columns keys_;
  KeyedLayout layout_;
  uint64_t input_;
};

}  // namespace usql::codegen

// The state of one aggregate, in a group's entry or a window's frame. It starts as zeroed bytes.
#pragma once

#include "codegen/operators/column_loop.h"
#include "codegen/operators/records.h"

namespace usql::codegen {

class FoldState {
 public:
  // Where a state keeps bytes.
  struct Storage {
    ir::Value arena;
  };

  FoldState(const plan::Plan& plan, const plan::FoldCall& call);

  size_t size() const;
  ColumnId result_column() const { return call_.result; }
  bool is_mergeable() const {
    return call_.aggregator ? call_.aggregator->op->is_mergeable : call_.fold != plan::Fold::kCollect;
  }
  // Whether merging states gives exactly what adding all their rows does, in whatever order.
  bool merges_exactly() const;
  // The one column that `add` reads, if that is all.
  std::optional<ColumnId> only_input() const {
    return call_.aggregator || call_.condition ? std::nullopt : call_.argument;
  }
  // Folds of one kind differ only in their columns.
  ColumnLoop::Kind kind() const {
    return {{argument_, result_, call_.aggregator ? &call_ : nullptr}, static_cast<uint32_t>(call_.fold)};
  }
  // The state as values side by side, for a record.
  std::vector<TypeRef> saved_types() const;

  void add(Frame& frame, ir::Value state, const Row& row, Storage storage) const;
  void merge(Frame& frame, ir::Value state, ir::Value other, Storage storage) const;
  // These two keep the state's buffer for its next value, so that a state which is used again takes no more memory.
  void reset(ir::Builder& b, ir::Value state) const;
  void assign(Frame& frame, ir::Value state, ir::Value other, Storage storage) const;
  Datum result(Frame& frame, ir::Value state) const;

 private:
  void call_aggregator(Frame& frame, const char* step, const std::vector<ir::Value>& arguments) const;
  void keep_first(Frame& frame, ir::Value state, const std::function<Datum()>& value, Storage storage) const;

  const plan::FoldCall& call_;
  TypeRef argument_ = nullptr;
  TypeRef result_;
};

// Makes a stored String or byte[] own its bytes.
void store_owned(ir::Builder& b, const Datum& value, ir::Value address, ir::Value arena);

}  // namespace usql::codegen

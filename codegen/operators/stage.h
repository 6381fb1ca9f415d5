// The generators of operators, in the produce/consume style.
//
// A node that starts a pipeline generates the loop over a batch; for each row it asks its consumers for their code,
// and so on down to the sinks, so that the whole pipeline is one function with one loop.
#pragma once

#include "codegen/expressions/emitter.h"
#include "frontend/plan/optimize.h"

namespace usql::codegen {

class Graph;

class Stage {
 public:
  Stage(Graph& graph, const plan::Node& node) : graph_(graph), node_(node) {}
  virtual ~Stage() = default;

  // The code for one row of an input.
  virtual void consume(Frame& /*frame*/, size_t /*input*/, const Row& /*row*/) {}
  // The body of the pipeline that starts here.
  virtual void produce(Frame& /*frame*/, ir::Value /*batch*/) {}
  // At job start: adds the stage to the job, and returns its sink for each input. Fused operators have none.
  virtual std::vector<ir::Value> create(Frame& /*frame*/, ir::Value /*job*/, ir::Value /*pipeline*/) { return {}; }

 protected:
  // The code of all consumers for one row of this node.
  void give(Frame& frame, const Row& row);
  // The loop over a batch, which frees what each row allocates.
  void for_each_row(Frame& frame, ir::Value count, const std::function<void(ir::Value index)>& body) const;
  // Likewise, over an rt::RecordBatch.
  void for_each_record(Frame& frame, ir::Value batch, const std::function<void(ir::Value record)>& body) const;
  // Defers a column whose time belongs to this operator, whichever reads it first.
  void defer(Frame& frame, Row& row, ColumnId column, std::function<Datum()> compute) const;
  // Shows the profile the keys of a few of an input's rows, so that it can name the heaviest. There is at least one.
  void sample_keys(Frame& frame, size_t input, const std::function<std::vector<Datum>()>& keys) const;
  Unit& unit() const;
  TypeRef type_of(ColumnId column) const { return unit().plan.type_of(column); }
  std::vector<TypeRef> types_of(const plan::Columns& columns) const;

  Graph& graph_;
  const plan::Node& node_;
};

class Graph {
 public:
  Graph(Unit& unit, const std::vector<plan::Node*>& live);

  // The part of the job's `start` function that describes the stages and pipelines.
  void create(Frame& frame, ir::Value job);

  void give(Frame& frame, const plan::Node& node, const Row& row);
  // While the result lives, the profile gives the code to this node.
  ir::PlaceScope enter(Frame& frame, const plan::Node& node);
  // Rows are counted a batch at a time where this is the first loop of a pipeline, and one by one otherwise.
  void begin_loop(Frame& frame, const plan::Node& node, ir::Value count);
  uint64_t row_counts_offset() const { return row_counts_; }
  const std::vector<plan::Edge>& consumers(const plan::Node& node) { return consumers_[&node]; }
  // The aggregate that takes all rows of a scan of columns, by keys that are fields of it; else null.
  const plan::Node* aggregate_keyed_by(const plan::Node& scan);
  Stage& stage(const plan::Node& node) { return *stages_.at(&node); }
  Unit& unit() { return unit_; }

 private:
  void count_rows(Frame& frame, const plan::Node& node, ir::Value count);
  ir::Symbol define_pipeline(const plan::Node& node, size_t number);

  Unit& unit_;
  std::vector<plan::Node*> live_;
  plan::Consumers consumers_;
  std::unordered_map<const plan::Node*, std::unique_ptr<Stage>> stages_;
  std::vector<plan::Edge> fed_;  // By the pipeline being generated.
  std::unordered_map<const plan::Node*, uint32_t> ids_;
  uint64_t row_counts_;
  const plan::Node* before_loop_ = nullptr;  // The start of that pipeline, until it loops or gives a row.
  const plan::Node* counted_ = nullptr;      // The same node, once its batch has been counted.
};

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Scan& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::SingleRow& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Filter& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Project& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Explode& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Aggregate& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Join& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Sort& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Window& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::UserOperator& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Union& op);
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Output& op);

// A zeroed struct on the stack.
template <class Struct>
ir::Value new_struct(ir::Builder& b) {
  const ir::Value object = b.stack(sizeof(Struct));
  b.clear(object, b.i64(sizeof(Struct)));
  return object;
}

}  // namespace usql::codegen

#include "codegen/operators/stage.h"

#include "codegen/operators/records.h"
#include "frontend/plan/explain.h"

namespace usql::codegen {

void Stage::give(Frame& frame, const Row& row) { graph_.give(frame, node_, row); }

void Stage::for_each_row(Frame& frame, ir::Value count, const std::function<void(ir::Value)>& body) {
  frame.b.for_(count, [&](ir::Value index) { frame.releasing([&] { body(index); }); });
}

void Stage::for_each_record(Frame& frame, ir::Value batch, const std::function<void(ir::Value)>& body) {
  const ir::Value records = frame.b.load(batch, USQL_FIELD(rt::RecordBatch, records));
  for_each_row(frame, frame.b.load(batch, USQL_FIELD(rt::RecordBatch, count)),
               [&](ir::Value index) { body(record_at(records, index)); });
}

Unit& Stage::unit() const { return graph_.unit(); }

std::vector<TypeRef> Stage::types_of(const plan::Columns& columns) const {
  std::vector<TypeRef> types;
  for (ColumnId column : columns) types.push_back(type_of(column));
  return types;
}

Graph::Graph(Unit& unit, const std::vector<plan::Node*>& live)
    : unit_(unit), live_(live), consumers_(plan::consumers_of(live)) {
  for (const plan::Node* node : live)
    stages_[node] = std::visit([&](const auto& op) { return make_stage(*this, *node, op); }, node->op);
}

void Graph::give(Frame& frame, const plan::Node& node, const Row& row) {
  const std::vector<plan::Edge>& edges = consumers(node);
  // One consumer must not be the first to read a column, inside a branch that the next does not take.
  if (edges.size() > 1) row.get(node.columns);
  for (const plan::Edge& edge : edges) {
    if (plan::starts_pipeline(*edge.consumer) || edge.consumer->as<plan::Output>()) fed_.push_back(edge);
    stage(*edge.consumer).consume(frame, edge.input, row);
  }
}

void Graph::create(Frame& frame, ir::Value job) {
  ir::Builder& b = frame.b;
  std::unordered_map<const plan::Node*, std::vector<ir::Value>> sinks;
  std::vector<std::pair<ir::Value, std::vector<plan::Edge>>> pipelines;
  for (const plan::Node* node : live_) {
    ir::Value pipeline = b.null();
    if (plan::starts_pipeline(*node)) {
      const ir::Symbol function =
          unit_.define("usql.pipeline" + std::to_string(pipelines.size() + 1), ir::Heat::kHot, ir::Type::kVoid, 1,
                       [&](Frame& inner) { stage(*node).produce(inner, inner.b.parameter(1)); });
      pipeline = b.call(USQL_HELPER(usql_pipeline), job, function, unit_.site(node->span));
      pipelines.emplace_back(pipeline, std::exchange(fed_, {}));
    }
    sinks[node] = stage(*node).create(frame, job, pipeline);
  }
  for (const auto& [pipeline, edges] : pipelines) {
    std::set<const void*> known;
    for (const plan::Edge& edge : edges) {
      const ir::Value sink = sinks[edge.consumer][edge.input];
      if (known.insert(sink.native).second) b.call(USQL_HELPER(usql_pipeline_feeds), pipeline, sink);
    }
  }
}

}  // namespace usql::codegen

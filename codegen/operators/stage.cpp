#include "codegen/operators/stage.h"

#include <algorithm>

#include "codegen/operators/description.h"
#include "codegen/operators/records.h"
#include "frontend/plan/explain.h"

namespace usql::codegen {

void Stage::give(Frame& frame, const Row& row) { graph_.give(frame, node_, row); }

void Stage::for_each_row(Frame& frame, ir::Value count, const std::function<void(ir::Value)>& body) const {
  graph_.begin_loop(frame, node_, count);
  frame.b.for_(count, [&](ir::Value index) { frame.releasing([&] { body(index); }); });
}

void Stage::for_each_record(Frame& frame, ir::Value batch, const std::function<void(ir::Value)>& body) const {
  const ir::Value records = frame.b.load(batch, USQL_FIELD(rt::RecordBatch, records));
  for_each_row(frame, frame.b.load(batch, USQL_FIELD(rt::RecordBatch, count)),
               [&](ir::Value index) { body(record_at(records, index)); });
}

void Stage::defer(Frame& frame, Row& row, ColumnId column, std::function<Datum()> compute) const {
  row.defer(column, [this, &frame, compute = std::move(compute)] {
    const ir::PlaceScope place = graph_.enter(frame, node_);
    return compute();
  });
}

void Stage::sample_keys(Frame& frame, size_t input, const std::function<std::vector<Datum>()>& keys) const {
  ir::Builder& b = frame.b;
  const ir::Variable countdown{frame.local(unit().allocate_locals(sizeof(int64_t))), ir::Type::kI64};
  const ir::Value left = countdown.get() - 1;
  countdown.set(left);
  const auto sample = [&] {
    for (const Datum& key : keys())
      b.call(USQL_HELPER(usql_sample_key_part), frame.worker, scalar_type(key.type), key.is_null(), key.spill());
    countdown.set(b.call(USQL_HELPER(usql_sample_key), frame.worker, b.module().place().operator_id, input));
  };
  b.if_(left < 0, [&] { b.rarely(sample); }, ir::Odds::kUnlikely);
}

Unit& Stage::unit() const { return graph_.unit(); }

std::vector<TypeRef> Stage::types_of(const plan::Columns& columns) const {
  std::vector<TypeRef> types;
  for (ColumnId column : columns) types.push_back(type_of(column));
  return types;
}

const plan::Node* Graph::aggregate_keyed_by(const plan::Node& scan) {
  const plan::Scan* source = scan.as<plan::Scan>();
  if (source == nullptr || source->extractor == nullptr) return nullptr;
  const plan::Node* node = &scan;
  do {
    if (consumers(*node).size() != 1) return nullptr;
    node = consumers(*node)[0].consumer;
  } while (node->as<plan::Filter>() || node->as<plan::Project>());
  const plan::Aggregate* aggregate = node->as<plan::Aggregate>();
  const auto is_field = [source](ColumnId key) { return std::ranges::contains(source->fields, key); };
  return aggregate && !aggregate->keys.empty() && std::ranges::all_of(aggregate->keys, is_field) ? node : nullptr;
}

Graph::Graph(Unit& unit, const std::vector<plan::Node*>& live)
    : unit_(unit),
      live_(live),
      consumers_(plan::consumers_of(live)),
      row_counts_(unit.allocate_locals(sizeof(uint64_t) * (live.size() + 1))) {
  for (const plan::Node* node : live) {
    ids_.emplace(node, ids_.size() + 1);
    stages_[node] = std::visit([&](const auto& op) { return make_stage(*this, *node, op); }, node->op);
  }
}

ir::PlaceScope Graph::enter(Frame& frame, const plan::Node& node) {
  return {frame.b, unit_.places.place_of(span_of(node), ids_.at(&node))};
}

void Graph::count_rows(Frame& frame, const plan::Node& node, ir::Value count) {
  const ir::Variable rows{frame.local(row_counts_ + sizeof(uint64_t) * ids_.at(&node)), ir::Type::kI64};
  rows.set(rows.get() + count.to(ir::Type::kI64));
}

void Graph::begin_loop(Frame& frame, const plan::Node& node, ir::Value count) {
  if (std::exchange(before_loop_, nullptr) != &node) return;
  count_rows(frame, node, count);
  counted_ = &node;
}

void Graph::give(Frame& frame, const plan::Node& node, const Row& row) {
  const std::vector<plan::Edge>& edges = consumers(node);
  before_loop_ = nullptr;
  if (&node != counted_ && !node.as<plan::Project>()) count_rows(frame, node, frame.b.i64(1));
  // One consumer must not be the first to read a column, inside a branch that the next does not take.
  if (edges.size() > 1) row.get(node.columns);
  for (const plan::Edge& edge : edges) {
    if (plan::starts_pipeline(*edge.consumer) || edge.consumer->as<plan::Output>()) fed_.push_back(edge);
    const ir::PlaceScope place = enter(frame, *edge.consumer);
    stage(*edge.consumer).consume(frame, edge.input, row);
  }
}

// The name is what perf shows.
ir::Symbol Graph::define_pipeline(const plan::Node& node, size_t number) {
  const std::string name = "usql.pipeline" + std::to_string(number) + "." + plan::kind_of(node) + ".line" +
                           std::to_string(unit_.module.place().line);
  before_loop_ = &node;
  return unit_.define(name, ir::Heat::kHot, ir::Type::kVoid, 1,
                      [&](Frame& frame) { stage(node).produce(frame, frame.b.parameter(1)); });
}

void Graph::create(Frame& frame, ir::Value job) {
  ir::Builder& b = frame.b;
  std::unordered_map<const plan::Node*, std::vector<ir::Value>> sinks;
  std::vector<std::pair<ir::Value, std::vector<plan::Edge>>> pipelines;
  for (const plan::Node* node : live_) {
    const ir::PlaceScope place = enter(frame, *node);
    ir::Value pipeline = b.null();
    if (plan::starts_pipeline(*node) || node->as<plan::Output>())
      b.call(USQL_HELPER(usql_begin_operator), job, unit_.site(span_of(*node)));
    if (plan::starts_pipeline(*node)) {
      const ir::Symbol function = define_pipeline(*node, pipelines.size() + 1);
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

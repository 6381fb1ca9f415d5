// The operators that keep no rows: they are fused into whatever pipeline feeds them.
#include <algorithm>

#include "codegen/operators/stage.h"

namespace usql::codegen {
namespace {

class SingleRowStage : public Stage {
 public:
  using Stage::Stage;

  void produce(Frame& frame, ir::Value) override {
    frame.releasing([&] { give(frame, {}); });
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    frame.b.call(USQL_HELPER(usql_single_row), job, pipeline);
    return {};
  }
};

class FilterStage : public Stage {
 public:
  using Stage::Stage;

  void consume(Frame& frame, size_t, const Row& row) override {
    frame.b.block([&](ir::Label removed) {
      for (const ExprPtr& predicate : node_.as<plan::Filter>()->predicates)
        frame.b.jump_if(!evaluate(frame, predicate, row).scalar(), removed);
      give(frame, row);
    });
  }
};

class ProjectStage : public Stage {
 public:
  using Stage::Stage;

  void consume(Frame& frame, size_t, const Row& row) override {
    Row result;
    for (size_t i = 0; i < node_.columns.size(); ++i) {
      const ExprPtr& value = node_.as<plan::Project>()->values[i];
      if (value->op == Op::kColumn) {
        result.alias(node_.columns[i], row, value->id);
      } else {
        defer(frame, result, node_.columns[i], [&] { return evaluate(frame, value, row); });
      }
    }
    give(frame, result);
  }
};

class ExplodeStage : public Stage {
 public:
  using Stage::Stage;

  void consume(Frame& frame, size_t, const Row& row) override {
    ir::Builder& b = frame.b;
    const plan::Explode& explode = *node_.as<plan::Explode>();
    std::vector<Datum> arrays;
    for (const ExprPtr& array : explode.arrays) arrays.push_back(evaluate(frame, array, row));
    const ir::Value size = explode.repeats ? evaluate(frame, explode.repeats, row).scalar() : arrays[0].size();
    b.if_(explode.outer ? b.boolean(true) : size > 0, [&] {
      // Before the loop, so that each is computed once and not once for each element.
      for (ColumnId column : node_.columns) {
        if (!std::ranges::contains(explode.elements, column)) row.get(column);
      }
      for_each_row(frame, explode.outer ? b.max(size, b.i64(1)) : size, [&](ir::Value index) {
        Row result = row;
        for (size_t i = 0; i < arrays.size(); ++i)
          result.set(explode.elements[i], element(b, arrays[i], index, explode.outer));
        give(frame, result);
      });
    });
  }

 private:
  static Datum element(ir::Builder& b, const Datum& array, ir::Value index, bool may_be_missing) {
    TypeRef type = array.type->arguments[0];
    const auto read = [&] { return load(b, type, array.scalar() + index * type->size()); };
    if (!may_be_missing) return read();
    const ir::Value slot = new_slot(b);
    b.if_(index < array.size(), [&] { read().widened(type->or_null()).store(slot); });
    return load(b, type->or_null(), slot);
  }
};

}  // namespace

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::SingleRow&) {
  return std::make_unique<SingleRowStage>(graph, node);
}
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Filter&) {
  return std::make_unique<FilterStage>(graph, node);
}
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Project&) {
  return std::make_unique<ProjectStage>(graph, node);
}
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Explode&) {
  return std::make_unique<ExplodeStage>(graph, node);
}

}  // namespace usql::codegen

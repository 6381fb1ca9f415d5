// U-SQL has percentiles and FIRST_VALUE only as window functions, so one for each key is a SELECT DISTINCT over copies.
#include <algorithm>
#include <map>
#include <ranges>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

// Follows some columns down the plan, to learn whether they are the same in all rows of a window's partition.
class Trace {
 public:
  explicit Trace(const Plan& plan) : plan_(plan) {}

  void add(ColumnId column, bool is_in_expression) { open_[column] |= is_in_expression; }

  // These return false where a column may differ.
  bool pass(const Node& node) {
    if (const Filter* filter = node.as<Filter>())
      return std::ranges::all_of(filter->predicates, [&](const ExprPtr& each) { return add(each, true); });
    const Project* project = node.as<Project>();
    if (!project) return false;
    const std::map<ColumnId, bool> above = std::exchange(open_, {});
    for (size_t i = 0; i < node.columns.size(); ++i) {
      const auto found = above.find(node.columns[i]);
      if (found != above.end() && !add(project->values[i], found->second)) return false;
    }
    return true;
  }

  bool is_constant_in(const Columns& partition, const Node* node) {
    for (;; node = node->inputs[0]) {
      std::erase_if(open_, [&](const auto& each) {
        return std::ranges::contains(partition, each.first) && !(each.second && has_forms(plan_.type_of(each.first)));
      });
      if (open_.empty()) return true;
      if (const Window* window = node->as<Window>(); window ? !pass(*window, partition) : !pass(*node)) return false;
    }
  }

 private:
  bool add(const ExprPtr& value, bool is_in_expression) {
    std::set<ColumnId> columns;
    collect_columns(*value, columns);
    for (const ColumnId column : columns) add(column, is_in_expression || value->op != Op::kColumn);
    return is_pure(*value);
  }

  bool pass(const Window& window, const Columns& partition) {
    const bool is_coarser =
        std::ranges::all_of(window.partition, [&](ColumnId key) { return std::ranges::contains(partition, key); });
    return std::ranges::all_of(window.calls | std::views::reverse, [&](const WindowCall& call) {
      if (open_.erase(call.result) == 0) return true;
      if (const auto* place = std::get_if<Place>(&call.function)) return is_coarser && *place == Place::kRowCount;
      if (const auto* framed = std::get_if<WindowCall::Framed>(&call.function))
        return is_coarser && framed->frame == Frame{};
      return is_coarser && add(std::get<WindowCall::Lookup>(call.function).row_number, true);
    });
  }

  const Plan& plan_;
  std::map<ColumnId, bool> open_;  // With whether an expression reads it.
};

bool is_first_value(const WindowCall& call) {
  const auto* lookup = std::get_if<WindowCall::Lookup>(&call.function);
  return lookup && integer_value(*lookup->row_number) == 1;
}

void thin_below(const Plan& plan, const Node& top, Consumers& consumers) {
  const Aggregate& aggregate = *top.as<Aggregate>();
  Trace trace(plan);
  for (const ColumnId key : aggregate.keys) trace.add(key, false);
  for (const FoldCall& call : aggregate.calls) {
    if (call.fold != Fold::kMin && call.fold != Fold::kMax && call.fold != Fold::kAny) return;
    for (const ColumnId input : call.inputs()) trace.add(input, false);
  }
  for (Node* node = top.inputs[0]; consumers[node].size() == 1; node = node->inputs[0]) {
    if (Window* window = node->as<Window>(); window && trace.is_constant_in(window->partition, node)) {
      window->gives_one_row = true;
      if (std::ranges::all_of(window->calls, is_first_value))
        window->limit = make_integer(Type::of(Type::kLong), 1, node->span);
    }
    if (!trace.pass(*node)) return;
  }
}

}  // namespace

void thin_windows(Plan& plan) {
  const std::vector<Node*> live = plan.live_nodes();
  Consumers consumers = consumers_of(live);
  for (const Node* node : live) {
    if (node->as<Aggregate>()) thin_below(plan, *node, consumers);
  }
}

}  // namespace usql::plan

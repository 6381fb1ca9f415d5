#include "frontend/plan/optimize.h"

#include <algorithm>
#include <ranges>

namespace usql::plan {
namespace {

// An input is opened only if some taken branch of an IF reads it.
void enable_scans(Plan& plan) {
  // For each node, the guards of which one must hold for it to be needed; kAlways if it is needed anyway.
  constexpr uint32_t kAlways = UINT32_MAX;
  std::unordered_map<const Node*, std::set<uint32_t>> guards;
  for (const std::vector<Node*> live = plan.live_nodes(); Node * node : std::views::reverse(live)) {
    std::set<uint32_t> own = guards[node];
    if (const auto* output = node->as<Output>()) own = {output->enabled ? output->enabled->id : kAlways};
    if (const auto* filter = node->as<Filter>(); filter && filter->predicates[0]->op == Op::kVariable) {
      if (own.contains(kAlways)) own = {filter->predicates[0]->id};
    }
    for (const Node* input : node->inputs) guards[input].insert(own.begin(), own.end());
    if (auto* scan = node->as<Scan>(); scan && !own.contains(kAlways)) {
      ExprList terms;
      for (uint32_t guard : own) terms.push_back(make(Op::kVariable, Type::of(Type::kBool), node->span, {}, guard));
      scan->enabled = make_chain(Op::kOr, terms);
    }
  }
}

// `new DateTime(2020, 1, 1)` could throw, which would pin its predicate in place; as a constant it cannot.
void fold_predicates(Plan& plan, Environment& environment) {
  constexpr int kMostEvaluations = 64;
  int evaluations = 0;
  const auto fold = [&](const ExprPtr& part) -> ExprPtr {
    if (part->op == Op::kLambda) return part;
    if (part->op != Op::kCall || !part->type->is_scalar() || part->type->is_bytes() ||
        evaluations == kMostEvaluations || binding_of(plan, *part) != Binding::kCompile ||
        !free_locals(*part).empty()) {
      return nullptr;
    }
    ++evaluations;
    const ExprPtr value = evaluate(environment, plan, part).value;
    return value ? value : part;
  };
  for (Node* node : plan.live_nodes()) {
    if (node->as<Filter>() || node->as<Join>())
      for_each_expression(*node, [&](ExprPtr& predicate) { predicate = rewrite(predicate, fold); });
  }
}

bool does_nothing(const Node& node) {
  if (const auto* filter = node.as<Filter>()) return filter->predicates.empty();
  const auto* project = node.as<Project>();
  return project && std::ranges::equal(project->values, node.columns, [](const ExprPtr& value, ColumnId column) {
           return value->op == Op::kColumn && value->id == column;
         });
}

void remove_idle_nodes(Plan& plan) {
  for (Node* node : plan.live_nodes()) {
    for (Node*& input : node->inputs) {
      // A projection that hides a column of a shared node keeps it from meeting itself in a join.
      if (does_nothing(*input) && input->columns.size() == input->inputs[0]->columns.size()) input = input->inputs[0];
    }
  }
}

}  // namespace

bool reads_only(const Expr& expression, const Columns& columns) {
  return !any_node(expression,
                   [&](const Expr& node) { return node.op == Op::kColumn && !std::ranges::count(columns, node.id); });
}

Consumers consumers_of(const std::vector<Node*>& live) {
  Consumers consumers;
  for (Node* node : live) {
    for (size_t i = 0; i < node->inputs.size(); ++i) consumers[node->inputs[i]].push_back({node, i});
  }
  return consumers;
}

void optimize(Plan& plan, Environment& environment, bool rewrites) {
  enable_scans(plan);
  if (rewrites) {
    fold_predicates(plan, environment);
    push_filters(plan);
    order_joins(plan, environment);
  }
  prune_columns(plan);
  remove_idle_nodes(plan);
}

}  // namespace usql::plan

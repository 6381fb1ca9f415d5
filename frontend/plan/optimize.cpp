#include "frontend/plan/optimize.h"

#include <algorithm>
#include <ranges>

namespace usql::plan {
namespace {

// An input is opened only if some taken branch of an IF reads it.
void enable_scans(Plan& plan) {
  // For each node, the variables of which one must hold for it to be needed; kAlways if it is needed anyway.
  constexpr uint32_t kAlways = UINT32_MAX;
  std::unordered_map<const Node*, std::set<uint32_t>> guards;
  for (const std::vector<Node*> live = plan.live_nodes(); Node* node : std::views::reverse(live)) {
    std::set<uint32_t> own = std::move(guards[node]);
    const auto any_holds = [&] {
      ExprList terms;
      for (uint32_t guard : own) terms.push_back(make(Op::kVariable, Type::of(Type::kBool), node->span, {}, guard));
      return make_chain(Op::kOr, terms);
    };
    if (const auto* output = node->as<Output>()) own = {output->enabled ? output->enabled->id : kAlways};
    if (const auto* filter = node->as<Filter>(); filter && filter->predicates[0]->op == Op::kVariable) {
      const ExprPtr& gate = filter->predicates[0];
      if (own.contains(kAlways) || own.contains(gate->id)) {
        own = {gate->id};
      } else {
        plan.variables.push_back({"IF", make_test(Op::kAnd, {any_holds(), gate})});
        own = {static_cast<uint32_t>(plan.variables.size() - 1)};
      }
    }
    for (const Node* input : node->inputs) guards[input].insert(own.begin(), own.end());
    if (auto* scan = node->as<Scan>(); scan && !own.contains(kAlways)) scan->enabled = any_holds();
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

// The union that `node` is, or only renames, if nothing else reads it; `columns` become that union's.
Node* lone_union(Node* node, Columns& columns, Consumers& consumers) {
  for (; consumers[node].size() == 1; node = node->inputs[0]) {
    if (node->as<Union>()) return node;
    const Project* project = node->as<Project>();
    if (!project) break;
    for (ColumnId& column : columns) {
      const ExprPtr& value = project->values[position_of(column, node->columns)];
      if (value->op != Op::kColumn) return nullptr;
      column = value->id;
    }
  }
  return nullptr;
}

// A rowset that grows by `@all = SELECT * FROM @all UNION ALL ...` then copies each row once, not once for each step.
void merge_unions(Plan& plan) {
  const std::vector<Node*> live = plan.live_nodes();
  Consumers consumers = consumers_of(live);
  for (Node* node : std::views::reverse(live)) {
    Union* outer = node->as<Union>();
    for (size_t i = 0; outer && i < node->inputs.size();) {
      Columns columns = outer->sources[i];
      Node* inner = lone_union(node->inputs[i], columns, consumers);
      if (!inner) {
        ++i;
        continue;
      }
      std::vector<Columns> sources;
      for (const Columns& source : inner->as<Union>()->sources) {
        sources.emplace_back();
        for (ColumnId column : columns) sources.back().push_back(source[position_of(column, inner->columns)]);
      }
      const auto place = static_cast<ptrdiff_t>(i);
      outer->sources.insert(outer->sources.erase(outer->sources.begin() + place), sources.begin(), sources.end());
      node->inputs.insert(node->inputs.erase(node->inputs.begin() + place), inner->inputs.begin(), inner->inputs.end());
      inner->inputs.clear();
    }
  }
}

// A copy of a table's scan and of the pure filters and projections up to `node`; null if that is not what it is.
Node* copy_of_scan(Plan& plan, Node* node) {
  if (const Scan* scan = node->as<Scan>())
    return scan->table && scan->takes_tests ? &plan.nodes.emplace_back(*node) : nullptr;
  bool is_plain = node->as<Filter>() || node->as<Project>();
  if (is_plain) for_each_expression(*node, [&](const ExprPtr& expression) { is_plain &= is_pure(*expression); });
  Node* input = is_plain ? copy_of_scan(plan, node->inputs[0]) : nullptr;
  return input ? plan.add(node->op, {input}, node->columns, node->span) : nullptr;
}

// A join that shares a table's rows with another reader could neither filter them early nor choose when they come, and
// so would store them all. Reading them again is cheaper.
void unshare_tables(Plan& plan) {
  constexpr size_t kMostCopies = 4;
  const std::vector<Node*> live = plan.live_nodes();
  Consumers consumers = consumers_of(live);
  for (Node* join : live) {
    for (size_t side = 0; join->as<Join>() && side < 2; ++side) {
      Node* shared = join->inputs[side];
      while (consumers[shared].size() == 1 && shared->inputs.size() == 1) shared = shared->inputs[0];
      const size_t readers = consumers[shared].size();
      if (Node* copy = readers > 1 && readers <= kMostCopies ? copy_of_scan(plan, join->inputs[side]) : nullptr)
        join->inputs[side] = copy;
    }
  }
}

}  // namespace

size_t position_of(ColumnId column, const Columns& columns) {
  return static_cast<size_t>(std::ranges::find(columns, column) - columns.begin());
}

bool reads_only(const Expr& expression, const Columns& columns) {
  return !any_node(
      expression, [&](const Expr& node) { return node.op == Op::kColumn && !std::ranges::contains(columns, node.id); });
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
    merge_unions(plan);
    unshare_tables(plan);
    push_filters(plan);
    order_joins(plan, environment);
    bound_joins(plan);
    push_key_filters(plan);
  }
  prune_columns(plan);
  if (rewrites) {
    narrow_json_tuples(plan);
    thin_windows(plan);
  }
  remove_idle_nodes(plan);
}

}  // namespace usql::plan

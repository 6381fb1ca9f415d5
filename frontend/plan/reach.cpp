#include "frontend/plan/reach.h"

#include "runtime/io/store_names.h"

namespace usql::plan {
namespace {

ExprList paths_of(const Plan& plan) {
  ExprList paths;
  for (const Node* node : plan.live_nodes()) {
    if (const auto* scan = node->as<Scan>()) paths.append_range(scan->paths);
    if (const auto* output = node->as<Output>()) paths.push_back(output->path);
  }
  const auto add_file_fact = [&paths](const Expr& node) {
    if (node.op == Op::kFileFact) paths.push_back(node.operands[0]);
    return false;
  };
  for (const ExprPtr& root : plan.roots()) any_node(*root, add_file_fact);
  for (const Variable& variable : plan.variables) any_node(*variable.value, add_file_fact);
  return paths;
}

}  // namespace

bool reaches_stores(const Plan& plan) {
  std::vector<std::string> texts;
  std::vector<bool> is_seen(plan.variables.size());
  for (ExprList pending = paths_of(plan); !pending.empty();) {
    const ExprPtr next = std::move(pending.back());
    pending.pop_back();
    if (next == nullptr) continue;
    any_node(*next, [&](const Expr& node) {
      if (node.op == Op::kConstant && node.constant.text) texts.push_back(*node.constant.text);
      if (node.op != Op::kVariable || is_seen[node.id]) return false;
      is_seen[node.id] = true;
      const Variable& variable = plan.variables[node.id];
      if (variable.built_value) texts.push_back(*variable.built_value);
      pending.push_back(variable.value);
      return false;
    });
  }
  return rt::may_name_store(texts);
}

bool reaches_databases(const Plan& plan) {
  const auto is_query = [](const Expr& node) {
    return node.op == Op::kCall && node.callee.member != nullptr && node.callee.member->owner == "Internal.Databases";
  };
  return std::ranges::any_of(plan.live_nodes(), [&](const Node* node) {
    const auto* scan = node->as<Scan>();
    return scan != nullptr && scan->extractor != nullptr && any_node(*scan->extractor, is_query);
  });
}

}  // namespace usql::plan

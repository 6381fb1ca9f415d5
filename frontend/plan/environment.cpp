#include "frontend/plan/environment.h"

#include <algorithm>
#include <map>

namespace usql::plan {
namespace {

Binding binding_of(const Plan& plan, const Expr& expression, std::map<uint32_t, Binding>& variables) {
  Binding binding = Binding::kCompile;
  if (expression.op == Op::kColumn) return Binding::kRow;
  if (expression.op == Op::kVariable) {
    if (const auto known = variables.find(expression.id); known != variables.end()) return known->second;
    const Variable& variable = plan.variables[expression.id];
    binding = binding_of(plan, *variable.value, variables);
    if (variable.is_external) binding = std::max(binding, Binding::kJobStart);
    return variables[expression.id] = binding;
  }
  if (expression.op == Op::kFileFact || expression.op == Op::kCatalogStep) binding = Binding::kJobStart;
  if (expression.op == Op::kCall && !is_pure_node(expression)) {
    binding = expression.callee.member->is_user_code ? Binding::kUserCode : Binding::kJobStart;
  }
  for (const ExprPtr& operand : expression.operands) binding = std::max(binding, binding_of(plan, *operand, variables));
  return binding;
}

// Doubling a string through each of many variables is left to generated code, which computes each variable once.
constexpr size_t kFoldingSteps = 1000;

ExprPtr fold(const Plan& plan, const ExprPtr& expression, size_t& steps) {
  if (expression->op == Op::kConstant) return expression;
  if (++steps > kFoldingSteps) return nullptr;
  if (expression->op == Op::kVariable) {
    const Variable& variable = plan.variables[expression->id];
    if (!variable.built_value) return fold(plan, variable.value, steps);
    return expression->type->kind == Type::kString ? make_string(*variable.built_value, expression->span) : nullptr;
  }
  if (expression->op != Op::kConcat) return nullptr;
  std::string text;
  for (const ExprPtr& operand : expression->operands) {
    const ExprPtr part = fold(plan, operand, steps);
    if (!part) return nullptr;
    text += part->constant.text.value_or("");
  }
  return make_string(std::move(text), expression->span);
}

}  // namespace

Binding binding_of(const Plan& plan, const Expr& expression) {
  std::map<uint32_t, Binding> variables;
  return binding_of(plan, expression, variables);
}

Evaluation evaluate(Environment& environment, const Plan& plan, const ExprPtr& expression) {
  size_t steps = 0;
  if (ExprPtr folded = fold(plan, expression, steps)) return {std::move(folded), ""};
  return environment.evaluate(plan, expression);
}

}  // namespace usql::plan

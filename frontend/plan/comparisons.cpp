// Recognises `field < value` and its kin in what the checker has made of them.
#include "frontend/plan/comparisons.h"

#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

// Takes off the lifting over null. What is left is true wherever `test` is.
ExprPtr unlifted(const ExprPtr& test) {
  const ExprList& parts = test->operands;
  if (test->op == Op::kConditional && equivalent(*parts[1], *make_bool(false, {}))) return unlifted(parts[2]);
  if (test->op != Op::kBlock || parts.size() != 2 || parts[0]->op != Op::kAssign) return test;
  const ExprList& assignment = parts[0]->operands;
  return unlifted(rewrite(parts[1], [&](const ExprPtr& part) {
    return part->op == Op::kLocal && equivalent(*part, *assignment[0]) ? assignment[1] : nullptr;
  }));
}

std::optional<rt::Relation> relation_of(const Expr& test) {
  // In the order of rt::Relation.
  constexpr std::pair<BinaryOperator, std::string_view> kOrderings[] = {
      {BinaryOperator::kLess, "op_LessThan"},
      {BinaryOperator::kGreater, "op_GreaterThan"},
      {BinaryOperator::kLessEqual, "op_LessThanOrEqual"},
      {BinaryOperator::kGreaterEqual, "op_GreaterThanOrEqual"}};
  if (test.op == Op::kEqual) return rt::Relation::kEqual;
  const auto* found = std::ranges::find_if(kOrderings, [&](const auto& ordering) {
    return test.op == Op::kBinary ? test.binary == ordering.first
                                  : test.op == Op::kCall && test.callee.member->name == ordering.second;
  });
  return found == std::end(kOrderings) ? std::nullopt : std::optional(static_cast<rt::Relation>(found - kOrderings));
}

bool keeps_value(const Expr& node) {
  if (node.op == Op::kWrap || node.op == Op::kUnwrap) return true;
  if (node.op != Op::kConvert) return false;
  TypeRef from = node.operands[0]->type;
  return from->is_integer() && node.type->is_integer() && node.type->size() > from->size() &&
         (node.type->is_signed() || !from->is_signed());
}

// `x ?? 0` and `x.GetValueOrDefault()` also unwrap, and can be true for a null.
bool excludes_null(const ExprPtr& predicate, const Expr& test, const Expr& column) {
  if (column.type->kind != Type::kNullable) return true;
  if (test.op == Op::kEqual && !any_node(test, [](const Expr& node) { return node.op == Op::kUnwrap; })) return true;
  const std::function<bool(const Expr&)> tests_null = [&](const Expr& node) {
    if (node.op == Op::kOr) return tests_null(*node.operands[0]) || tests_null(*node.operands[1]);
    return node.op == Op::kIsNull && equivalent(*node.operands[0], column);
  };
  const Expr* lifted = predicate.get();
  while (lifted->op == Op::kBlock) lifted = lifted->operands.back().get();
  return lifted->op == Op::kConditional && tests_null(*lifted->operands[0]);
}

}  // namespace

void find_comparisons(Scan& scan, const ExprList& predicates) {
  for (const ExprPtr& predicate : predicates) {
    if (!is_safe(predicate)) continue;
    const ExprPtr test = unlifted(predicate);
    const std::optional<rt::Relation> relation = relation_of(*test);
    for (size_t side = 0; relation && side < 2; ++side) {
      const Expr* column = test->operands[side].get();
      while (keeps_value(*column)) column = column->operands[0].get();
      const ExprPtr& value = test->operands[1 - side];
      const auto field = std::ranges::find(scan.fields, column->id);
      if (column->op != Op::kColumn || field == scan.fields.end() || !value->type->is_scalar() ||
          !reads_only(*value, {}) || !free_locals(*value).empty() || !excludes_null(predicate, *test, *column)) {
        continue;
      }
      // Each ordering is next to its mirror image.
      const size_t mirror = *relation == rt::Relation::kEqual ? 0 : side;
      scan.comparisons.push_back({static_cast<size_t>(field - scan.fields.begin()),
                                  static_cast<rt::Relation>(static_cast<size_t>(*relation) ^ mirror), value});
    }
  }
}

}  // namespace usql::plan

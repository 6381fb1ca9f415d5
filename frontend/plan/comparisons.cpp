// Recognises `field < value` and its kin in what the checker has made of them.
#include "frontend/plan/comparisons.h"

#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

void add_alternatives(const ExprPtr& test, ExprList& alternatives) {
  if (test->op != Op::kOr) return alternatives.push_back(test);
  for (const ExprPtr& term : test->operands) add_alternatives(term, alternatives);
}

// Takes off the lifting over null: what is left has the value of `test` wherever that is neither false nor null.
// There the tests for null, which it adds to `nulls`, are false.
ExprPtr unlifted(const ExprPtr& test, ExprList& nulls) {
  const ExprList& parts = test->operands;
  const bool is_lifted =
      test->op == Op::kConditional && (test->type->kind == Type::kBool || test->type->accepts_null());
  if (is_lifted && equivalent(*parts[1], *make_default(test->type, {}))) {
    add_alternatives(parts[0], nulls);
    return unlifted(parts[2], nulls);
  }
  if (test->op != Op::kBlock || parts.size() != 2 || parts[0]->op != Op::kAssign) return test;
  const ExprList& assignment = parts[0]->operands;
  return unlifted(rewrite(parts[1],
                          [&](const ExprPtr& part) {
                            return part->op == Op::kLocal && equivalent(*part, *assignment[0]) ? assignment[1]
                                                                                               : nullptr;
                          }),
                  nulls);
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
  if (node.op == Op::kWrap) return true;
  if (node.op != Op::kConvert) return false;
  TypeRef from = node.operands[0]->type;
  return from->is_integer() && node.type->is_integer() && node.type->size() > from->size() &&
         (node.type->is_signed() || !from->is_signed());
}

// The column whose value this is. GetValueOrDefault() also unwraps, but gives a value for a null.
std::optional<ColumnId> column_in(ExprPtr side, ExprList nulls) {
  if (side->type->kind == Type::kNullable) side = unlifted(side, nulls);
  while (keeps_value(*side)) side = side->operands[0];
  const auto tests_it = [&](const ExprPtr& test) {
    return test->op == Op::kIsNull && equivalent(*test->operands[0], *side->operands[0]);
  };
  if (side->op == Op::kUnwrap && std::ranges::any_of(nulls, tests_it)) side = side->operands[0];
  return side->op == Op::kColumn ? std::optional(side->id) : std::nullopt;
}

}  // namespace

void find_comparisons(Scan& scan, const ExprList& predicates) {
  for (const ExprPtr& predicate : predicates) {
    if (!is_safe(predicate)) continue;
    ExprList nulls;
    const ExprPtr test = unlifted(predicate, nulls);
    const std::optional<rt::Relation> relation = relation_of(*test);
    for (size_t side = 0; relation && side < 2; ++side) {
      const ExprPtr& value = test->operands[1 - side];
      const auto field = std::find(scan.fields.begin(), scan.fields.end(), column_in(test->operands[side], nulls));
      if (field == scan.fields.end() || !value->type->is_scalar() || !reads_only(*value, {}) ||
          !free_locals(*value).empty())
        continue;
      // Each ordering is next to its mirror image.
      const size_t mirror = *relation == rt::Relation::kEqual ? 0 : side;
      scan.comparisons.push_back({static_cast<size_t>(field - scan.fields.begin()),
                                  static_cast<rt::Relation>(static_cast<size_t>(*relation) ^ mirror), value});
    }
  }
}

void add_consequences(const ExprPtr& predicate, Consequences& found) {
  using enum rt::Relation;
  ExprList nulls;
  const ExprPtr test = unlifted(predicate, nulls);
  const ExprList& parts = test->operands;
  if (test->op == Op::kAnd || (test->op == Op::kBinary && test->binary == BinaryOperator::kAnd)) {
    for (const ExprPtr& part : parts) add_consequences(part, found);
    return;
  }
  if (is_safe(predicate)) found.truths.push_back(predicate);
  if (const rt::Relation relation = relation_of(*test).value_or(kEqual); relation != kEqual) {
    const bool is_rising = relation == kLess || relation == kLessEqual;
    for (ExprPtr& each : nulls) each = make_test(Op::kNot, {each});
    found.orderings.push_back({parts[is_rising ? 0 : 1], parts[is_rising ? 1 : 0], nulls});
  }
}

}  // namespace usql::plan

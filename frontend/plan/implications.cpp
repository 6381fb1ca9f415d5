// Predicates that follow from others, and can be tested sooner.
#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

// Comparing alternatives takes time in the square of their conjuncts.
constexpr size_t kMostConjuncts = 256;

// Each as a list of conjuncts.
void add_alternatives(const ExprPtr& predicate, std::vector<ExprList>& alternatives) {
  if (predicate->op != Op::kOr) return split_conjuncts(predicate, alternatives.emplace_back());
  for (const ExprPtr& operand : predicate->operands) add_alternatives(operand, alternatives);
}

// None unless it is a safe disjunction of a fair size.
std::vector<ExprList> alternatives_of(const ExprPtr& predicate) {
  std::vector<ExprList> alternatives;
  if (predicate->op == Op::kOr && is_safe(predicate)) add_alternatives(predicate, alternatives);
  size_t count = 0;
  for (const ExprList& conjuncts : alternatives) count += conjuncts.size();
  return count <= kMostConjuncts ? alternatives : std::vector<ExprList>{};
}

ExprPtr any_of(const std::vector<ExprList>& alternatives) {
  ExprList terms;
  for (const ExprList& conjuncts : alternatives) terms.push_back(make_chain(Op::kAnd, conjuncts));
  return make_chain(Op::kOr, terms);
}

}  // namespace

ExprPtr implied_over(const ExprPtr& predicate, const Columns& columns) {
  std::vector<ExprList> alternatives = alternatives_of(predicate);
  for (ExprList& conjuncts : alternatives) {
    // One that is safe only behind another stays with it.
    std::erase_if(conjuncts, [&](const ExprPtr& part) { return !reads_only(*part, columns) || !is_safe(part); });
    if (conjuncts.empty()) return nullptr;
  }
  return alternatives.empty() ? nullptr : any_of(alternatives);
}

ExprPtr factored(const ExprPtr& predicate) {
  std::vector<ExprList> alternatives = alternatives_of(predicate);
  ExprList shared;
  for (const ExprPtr& part : alternatives.empty() ? ExprList{} : alternatives[0]) {
    const auto is_same = [&](const ExprPtr& other) { return equivalent(*part, *other); };
    if (!is_safe(part) ||
        !std::ranges::all_of(alternatives, [&](const ExprList& each) { return std::ranges::any_of(each, is_same); }))
      continue;
    shared.push_back(part);
    for (ExprList& conjuncts : alternatives) std::erase_if(conjuncts, is_same);
  }
  if (shared.empty()) return predicate;
  shared.push_back(any_of(alternatives));
  return make_chain(Op::kAnd, shared);
}

ExprPtr across_join(const Join& join, size_t side, const ExprPtr& predicate) {
  if (!join.drops_unmatched(1 - side) || !is_safe(predicate) || reads_only(*predicate, {})) return nullptr;
  bool is_over_keys = true;
  const ExprPtr moved = rewrite(predicate, [&](const ExprPtr& part) -> ExprPtr {
    // Equal keys of these types can still be told apart.
    const Type::Kind kind = part->type->core()->kind;
    const bool is_vague = part->type->core()->is_real() || kind == Type::kDecimal || kind == Type::kDateTime;
    for (size_t key = 0; key < join.left_keys.size() && !is_vague; ++key) {
      if (equivalent(*part, *join.keys(side)[key])) return join.keys(1 - side)[key];
    }
    is_over_keys &= part->op != Op::kColumn;
    return nullptr;
  });
  return is_over_keys && is_safe(moved) ? moved : nullptr;
}

}  // namespace usql::plan

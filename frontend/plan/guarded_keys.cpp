#include "frontend/plan/guarded_keys.h"

#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::plan {

void GuardedKeys::note(Node& node, std::span<const ExprPtr> earlier, bool follows_join) {
  const Join& join = *node.as<Join>();
  Noted noted{&node, {}};
  for (const size_t side : {0, 1}) {
    // Those that this side's rows have passed may show that the key cannot throw.
    ExprList passed;
    std::ranges::copy_if(earlier, std::back_inserter(passed), [&](const ExprPtr& condition) {
      return join.drops_unmatched(side) && reads_only(*condition, node.inputs[side]->columns);
    });
    noted.waits[side] = (follows_join || passed.size() < earlier.size()) &&
                        can_throw(*make_test(Op::kAnd, {make_chain(Op::kAnd, passed), join.keys(side)[0]}));
  }
  if (noted.waits[0] || noted.waits[1]) noted_.push_back(noted);
}

void GuardedKeys::rewrite(Plan& plan) const {
  for (const auto& [node, waits] : noted_) {
    Join& join = *node->as<Join>();
    const std::vector<Node*> inputs = node->inputs;
    for (const size_t side : {0, 1}) {
      if (!waits[side]) continue;
      ExprPtr& key = (side == 0 ? join.left_keys : join.right_keys)[0];
      const ColumnId count = plan.add_column("rows of the other side", Type::of(Type::kLong));
      Node* counted = plan.add(Aggregate{{}, {{Fold::kCount, count}}}, {inputs[1 - side]}, {count}, node->span);
      node->inputs[side] =
          plan.add(Join{}, {inputs[side], counted}, concat(inputs[side]->columns, {count}), node->span);
      const ExprPtr has_none =
          make_test(Op::kEqual, {plan.read(count, key->span), make_default(plan.type_of(count), key->span)});
      key = make_conditional(has_none, make_default(key->type, key->span), key);
    }
  }
}

}  // namespace usql::plan

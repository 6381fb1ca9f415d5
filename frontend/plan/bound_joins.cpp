// A value between two others, two periods that overlap, and times within an hour of each other all come to the same:
// one ordering from the left side to the right, and one back.
#include <algorithm>

#include "frontend/plan/comparisons.h"
#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

bool follows_from(const Expr& value, const Node& side) {
  return is_pure(value) && free_locals(value).empty() && reads_only(value, side.columns) && !reads_only(value, {});
}

bool can_bound(const Expr& value, const Node& side) {
  return (value.type->is_number() || value.type->kind == Type::kDateTime) && follows_from(value, side);
}

// In a box of latitudes and longitudes, the two orderings that belong together are those of one column.
int affinity(const Ordering& rising, const Ordering& falling) {
  const auto read_the_same = [](const ExprPtr& first, const ExprPtr& second) {
    std::set<ColumnId> columns[2];
    collect_columns(*first, columns[0]);
    collect_columns(*second, columns[1]);
    return static_cast<int>(columns[0] == columns[1]);
  };
  return read_the_same(rising.lesser, falling.greater) + read_the_same(rising.greater, falling.lesser);
}

// Without this, a null would stand for zero, and its range could overlap most others.
ExprPtr may_match(const ExprList& truths, const Node& side) {
  ExprList own;
  for (const ExprPtr& truth : truths) {
    const auto is_same = [&](const ExprPtr& other) { return equivalent(*truth, *other); };
    if (truth->type->kind == Type::kBool && follows_from(*truth, side) && std::ranges::none_of(own, is_same))
      own.push_back(truth);
  }
  return own.empty() ? make_bool(true, side.span) : make_chain(Op::kAnd, own);
}

void bound(const Node& node, Join& join) {
  constexpr size_t kMostOrderings = 16;
  Consequences all;
  for (const ExprPtr& condition : join.conditions) add_consequences(condition, all);
  std::vector<Ordering> from[2];
  for (const Ordering& each : all.orderings) {
    for (const size_t side : {0, 1}) {
      if (from[side].size() < kMostOrderings && can_bound(*each.lesser, *node.inputs[side]) &&
          can_bound(*each.greater, *node.inputs[1 - side]))
        from[side].push_back(each);
    }
  }
  int best = -1;
  for (const Ordering& rising : from[0]) {
    for (const Ordering& falling : from[1]) {
      const int score = affinity(rising, falling);
      if (score <= best) continue;
      best = score;
      ExprList truths = all.truths;
      truths.append_range(rising.presences);
      truths.append_range(falling.presences);
      join.bounds = {{may_match(truths, *node.inputs[0]), rising.lesser, falling.greater},
                     {may_match(truths, *node.inputs[1]), falling.lesser, rising.greater}};
    }
  }
}

}  // namespace

void bound_joins(Plan& plan) {
  for (Node* node : plan.live_nodes()) {
    if (Join* join = node->as<Join>()) bound(*node, *join);
  }
}

}  // namespace usql::plan

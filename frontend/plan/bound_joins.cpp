// A value between two others, two periods that overlap, and times within an hour of each other all come to the same:
// one ordering from the left side to the right, and one back.
#include <algorithm>

#include "frontend/plan/comparisons.h"
#include "frontend/plan/optimize.h"

namespace usql::plan {
namespace {

bool can_bound(const Expr& value, const Node& side) {
  TypeRef type = value.type;
  return (type->is_number() || type->kind == Type::kDateTime) && is_pure(value) && free_locals(value).empty() &&
         reads_only(value, side.columns) && !reads_only(value, {});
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

// If it throws, the conditions themselves will, for any pair that gets that far.
ExprPtr as_bound(const ExprPtr& value) {
  return or_if_it_throws(make_nullable(value), make_default(value->type->or_null(), value->span));
}

void bound(const Node& node, Join& join) {
  constexpr size_t kMostOrderings = 16;
  std::vector<Ordering> all;
  for (const ExprPtr& condition : join.conditions) find_orderings(condition, all);
  std::vector<Ordering> from[2];
  for (const Ordering& each : all) {
    for (const size_t side : {0, 1}) {
      if (from[side].size() < kMostOrderings && can_bound(*each.lesser, *node.inputs[side]) &&
          can_bound(*each.greater, *node.inputs[1 - side]))
        from[side].push_back(each);
    }
  }
  int best = -1;
  for (const Ordering& rising : from[0]) {
    for (const Ordering& falling : from[1]) {
      if (affinity(rising, falling) <= best) continue;
      best = affinity(rising, falling);
      join.bounds = {{as_bound(rising.lesser), as_bound(falling.greater)},
                     {as_bound(falling.lesser), as_bound(rising.greater)}};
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

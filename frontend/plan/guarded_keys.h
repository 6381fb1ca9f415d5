// A join computes its first key for every row of a side, where the script computes it only for the pairs of rows that
// get past what stands before it. The two differ if the other side is left with no rows. A key that could then throw
// waits for a count of the other side's rows.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

class GuardedKeys {
 public:
  // The join has just got its first key, and has handed the `earlier` conditions to its sides. The key comes from a
  // later WHERE if `follows_join`.
  void note(Node& node, std::span<const ExprPtr> earlier, bool follows_join);
  // Once the filters are in their places.
  void rewrite(Plan& plan) const;

 private:
  struct Noted {
    Node* node;
    std::array<bool, 2> waits;
  };
  std::vector<Noted> noted_;
};

}  // namespace usql::plan

// The comparisons in predicates, by which a scan's source skips rows unread, and a join skips pairs.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

// Adds to `scan.comparisons` those of the predicates that compare a field with a value known when the job starts.
void find_comparisons(Scan& scan, const ExprList& predicates);

struct Ordering {
  ExprPtr lesser;
  ExprPtr greater;
  ExprList presences;  // That what they are unwrapped from is not null.
};

// What follows where some predicates hold.
struct Consequences {
  std::vector<Ordering> orderings;  // The first value is at most the second.
  ExprList truths;                  // Those that are safe.
};

void add_consequences(const ExprPtr& predicate, Consequences& found);

}  // namespace usql::plan

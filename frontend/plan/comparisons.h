// The comparisons in predicates, by which a scan's source skips rows unread, and a join skips pairs.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

// Adds to `scan.comparisons` those of the predicates that compare a field with a value known when the job starts.
void find_comparisons(Scan& scan, const ExprList& predicates);

struct Ordering {
  ExprPtr lesser;
  ExprPtr greater;
};

// Values of which the first is at most the second wherever `predicate` holds.
void find_orderings(const ExprPtr& predicate, std::vector<Ordering>& orderings);

}  // namespace usql::plan

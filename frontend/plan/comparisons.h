// The comparisons that a scan's source can use to skip rows unread.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

// Adds to `scan.comparisons` those of the predicates that compare a field with a value known when the job starts.
void find_comparisons(Scan& scan, const ExprList& predicates);

}  // namespace usql::plan

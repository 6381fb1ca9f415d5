// What a job can reach beyond its machine, which decides the libraries that it is linked with.
#pragma once

#include "frontend/plan/plan.h"

namespace usql::plan {

// Whether a constant, or a parameter's default or given value, that flows into a path names an object store.
bool reaches_stores(const Plan& plan);
bool reaches_databases(const Plan& plan);

}  // namespace usql::plan

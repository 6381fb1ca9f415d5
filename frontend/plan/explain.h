// A plan as text for people.
#pragma once

#include "frontend/diagnostics/source.h"
#include "frontend/plan/plan.h"

namespace usql::plan {

// Each pipeline, from its source through what is fused into it to its sinks.
std::string explain(const Plan& plan, const Sources& sources);

// The line that `explain` has for each of the live nodes. It is empty where a node only renames columns.
std::vector<std::string> describe_nodes(const Plan& plan, const Sources& sources);
// One word: "scan", "filter".
const char* kind_of(const Node& node);

// Close to C#, with library calls and conversions as they were resolved.
std::string describe(const Plan& plan, const Expr& expression);

// Whether a node takes in all its rows, or a batch of them, before it gives any; a new pipeline starts there.
inline bool starts_pipeline(const Node& node) {
  if (const auto* op = node.as<UserOperator>()) return op->is_grouped();
  return !node.as<Filter>() && !node.as<Project>() && !node.as<Explode>() && !node.as<Output>();
}

}  // namespace usql::plan

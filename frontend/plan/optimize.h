// The passes over a checked plan. None changes a result, or runs an expression that can throw on a row that the
// script had already removed.
#pragma once

#include <unordered_map>

#include "frontend/plan/environment.h"

namespace usql::plan {

// Without `rewrites`, only what the language itself promises is done: unused inputs and columns are not read.
void optimize(Plan& plan, Environment& environment, bool rewrites);

// Moves predicates toward their sources: into file sets, through joins, and into join keys and window limits.
void push_filters(Plan& plan);
// Once the joins are final: has each ask of the rows on their way to it, as early as can be, whether they may match.
void push_key_filters(Plan& plan);
void order_joins(Plan& plan, Environment& environment);
// Finds the joins whose conditions hold only where two ranges overlap.
void bound_joins(Plan& plan);
void prune_columns(Plan& plan);
// These two follow the pruning of columns.
void narrow_json_tuples(Plan& plan);
// Finds the windows of which one row for each partition is enough.
void thin_windows(Plan& plan);

// It may run on any row, any number of times.
inline bool is_safe(const ExprPtr& expression) { return !can_throw(*expression) && is_pure(*expression); }

// Whether equal keys of this type can still be told apart: 1.0 from 1.00, 0 from -0, or two dates by their Kind.
inline bool has_forms(TypeRef type) {
  return type->core()->is_real() || type->core()->kind == Type::kDecimal || type->core()->kind == Type::kDateTime;
}

size_t position_of(ColumnId column, const Columns& columns);
// Whether every column that `expression` reads is one of `columns`.
bool reads_only(const Expr& expression, const Columns& columns);

// Makes a key of a condition that equates the two sides. Returns whether the key stands for the whole condition.
bool add_join_key(Join& join, const ExprPtr& condition, const Columns& left_columns, const Columns& right_columns);

// What all the alternatives of `predicate` say of `columns`; null if one says nothing.
ExprPtr implied_over(const ExprPtr& predicate, const Columns& columns);
// Takes the conjuncts that all alternatives of `predicate` share out of them.
ExprPtr factored(const ExprPtr& predicate);
// What a predicate over one side's keys says of the other side's, in rows that match; or null.
ExprPtr across_join(const Join& join, size_t side, const ExprPtr& predicate);

struct Edge {
  Node* consumer;
  size_t input;
};
using Consumers = std::unordered_map<const Node*, std::vector<Edge>>;
Consumers consumers_of(const std::vector<Node*>& live);

}  // namespace usql::plan

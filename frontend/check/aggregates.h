// The language's aggregates, composed from the plan's few primitive folds.
#pragma once

#include "frontend/check/queries.h"

namespace usql::check {

// Asks for a fold over some rows, and gives an expression for its result. `argument` is null for COUNT(*).
using AddFold = std::function<ExprPtr(plan::Fold fold, const ExprPtr& argument, TypeRef result)>;

// Checks the arguments of an aggregate or window function, converting them to any type arguments.
std::optional<ExprList> check_arguments(Context& context, std::span<const NamedColumn> columns,
                                        const ast::Aggregate& node);

bool is_aggregate_function(const std::string& name);

// The value of an aggregate. `may_be_empty` says that it can be asked of no rows at all.
ExprPtr compose_aggregate(Context& context, const ast::Aggregate& node, const ExprList& arguments, bool may_be_empty,
                          const AddFold& add, Span span);

// A T? that is known not to be null.
ExprPtr make_present(const ExprPtr& value);

// Collects the aggregates of one query, and then builds the nodes that compute them.
class Grouping {
 public:
  Grouping(QueryChecker& queries, const Rowset& input, ExprList keys);

  // What stands for a computed key until `over_groups`; null for a key that is a column or a constant.
  ExprPtr stand_in(size_t key) const { return stand_ins_[key]; }

  // Only rows where `condition` holds count, if it is given.
  ExprPtr add(const ast::Aggregate& node, Span span, const ExprPtr& condition = nullptr);
  bool is_needed() const { return !keys_.empty() || !folds_.empty(); }
  plan::Node* build(Span span);

  // After `build`: an expression over the input, as one over the groups. Columns from `allowed` stay as they are.
  ExprPtr over_groups(const ExprPtr& expression, const plan::Columns& allowed = {});

 private:
  struct Pending {
    plan::Fold fold;
    ExprPtr argument;
    ExprPtr condition;
    size_t branch;  // 0 for all rows; else one more than an index into `distinct_lists_`.
    ColumnId result;
    const cxx::Member* aggregator = nullptr;
    ExprList arguments;
  };

  plan::Node* build_branch(plan::Node* input, size_t branch, Span span);

  QueryChecker& queries_;
  const Rowset& input_;
  ExprList keys_;
  ExprList stand_ins_;
  plan::Columns key_ids_;
  std::vector<Pending> folds_;
  std::vector<ExprList> distinct_lists_;
};

}  // namespace usql::check

// The language's window functions, composed from what plan::Window can compute.
#pragma once

#include "frontend/check/aggregates.h"

namespace usql::check {

// Collects the window functions of one query. Those with the same partition and order share a node.
class Windows {
 public:
  Windows(QueryChecker& queries, const Rowset& input) : queries_(queries), context_(queries.context_), input_(input) {}

  ExprPtr add(const ast::Aggregate& node, Span span);
  // The row's number among those with the same keys, in no particular order.
  ExprPtr row_number(const ExprList& partition, Span span);
  plan::Node* build(plan::Node* input);

 private:
  struct Group {
    ExprList partition;
    ExprList order;
    std::vector<bool> descending;
    // Until `build`, a call's column is an index into `values`.
    ExprList values;
    std::vector<plan::WindowCall> calls;
    Span span;
  };

  Group& group_for(Group wanted);
  ExprPtr add_call(Group& group, decltype(plan::WindowCall::function) function, TypeRef type);
  ExprPtr place(Group& group, plan::Place which);
  ExprPtr lookup(Group& group, const ExprPtr& value, const ExprPtr& row_number);
  ExprPtr framed(Group& group, plan::Fold fold, const ExprPtr& argument, TypeRef result, plan::Frame frame);
  ExprPtr ranking(Group& group, const std::string& name, const ExprList& arguments);
  ExprPtr shifted(Group& group, bool is_lag, const ExprList& arguments);
  ExprPtr frame_end(Group& group, bool is_first, const ExprPtr& value, plan::Frame frame);
  ExprPtr percentile(Group& group, bool is_continuous, const ExprPtr& share);
  ExprPtr bounded_constant(const ExprPtr& value, TypeRef type, double low, double high, std::string_view range);
  ExprPtr apply(const ExprPtr& left, BinaryOperator op, const ExprPtr& right);
  ExprPtr integer(int64_t value) const;

  QueryChecker& queries_;
  Context& context_;
  const Rowset& input_;
  std::deque<Group> groups_;
  Span span_;  // Of the function being added.
};

}  // namespace usql::check

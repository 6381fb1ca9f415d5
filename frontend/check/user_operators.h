// Operators of the code-behind: matching their structs to columns, and the nodes that run them.
#pragma once

#include "frontend/check/queries.h"

namespace usql::check {

class UserOperator {
 public:
  using Kind = cxx::Operator::Kind;

  UserOperator(QueryChecker& queries, Kind kind, const ast::Expression& written)
      : queries_(queries), context_(queries.context_), kind_(kind), written_(written) {}

  // Whether `written` makes an object that the library does not know.
  static bool is_user_object(Context& context, const ast::Expression& written);

  // These give no node after an error. `produced` have their names and types; their ids are replaced.
  //
  // Runs the operator on each row. The result has `carried`, which are columns of `input`, and then `produced`.
  Rowset on_rows(const Rowset& input, std::vector<NamedColumn> carried, const std::vector<NamedColumn>& produced,
                 bool outer);

  struct Side {
    Rowset rows;
    ExprList keys;
    ExprList order;
    std::vector<bool> descending;
  };
  // Runs it on each group of one or two sides. The result has the keys, with no names, and then `produced`. With two
  // sides, the operator need not read the second.
  Rowset on_groups(std::vector<Side> sides, const std::vector<NamedColumn>& produced);

  // Reports the C++ to write if there is none. It must succeed before the others are called.
  bool resolve(const std::vector<Rowset>& inputs, const std::vector<NamedColumn>& produced);
  bool is_splittable() const { return node_.method->op->is_splittable; }

 private:
  void report_missing(const std::string& name, const std::vector<Rowset>& inputs,
                      const std::vector<NamedColumn>& produced);
  std::optional<ExprList> bind_input(size_t side, const Rowset& rows);
  Rowset finish(plan::Node* input, Rowset result, const std::vector<NamedColumn>& produced, bool outer);

  QueryChecker& queries_;
  Context& context_;
  Kind kind_;
  const ast::Expression& written_;
  plan::UserOperator node_;
};

// `AGG<A.B>(arguments)`: the aggregator, and the arguments converted for its Accumulate. Nothing after an error.
std::optional<Signature> resolve_aggregator(Context& context, const ast::Aggregate& node, ExprList& arguments);

}  // namespace usql::check

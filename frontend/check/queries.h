// The type checker of queries, which builds the plan as it goes. Each group of methods has a source file of its own.
#pragma once

#include "frontend/check/expressions.h"
#include "frontend/syntax/ast.h"

namespace usql::check {

class QueryChecker {
 public:
  explicit QueryChecker(Context& context) : context_(context), plan_(context.plan) {}

  // sources.cpp
  Rowset check(const ast::Query& query);
  // For a reader that gives them types.
  Rowset check_with_bare_nulls(const ast::Query& query);
  // Has no rows unless the enclosing IF branches are taken.
  Rowset gated(Rowset rowset);
  // `condition` may be null.
  Rowset join(ast::Join::Kind kind, Rowset left, Rowset right, const ast::Expression* condition, Span span);
  // Rows from the cells of each column, which are of one type. The columns have no names.
  Rowset values(std::vector<ExprList> columns, Span span);
  Rowset with_fresh_ids(Rowset rowset);
  // The columns from `first` on become `values`.
  Rowset replaced(Rowset rowset, size_t first, const ExprList& values);
  ExprList read_all(const Rowset& rowset);

  // select.cpp
  Rowset ordered(const Rowset& input, const ast::Order& order);

  // sets.cpp. The inputs have the same column types.
  Rowset union_all(const std::vector<Rowset>& inputs, Span span);

  // files.cpp
  void output(const ast::Output& node, Span span);

 private:
  // sources.cpp
  Rowset check_node(const ast::Reference& node, Span span);
  Rowset check_node(const ast::FunctionCall& node, Span span);
  Rowset check_node(const ast::External& node, Span span);
  Rowset check_node(const ast::Aliased& node, Span span);
  Rowset check_node(const ast::Values& node, Span span);
  Rowset check_node(const ast::Join& node, Span span);
  Rowset check_node(const ast::Apply& node, Span span);
  Rowset apply(const Rowset& input, const ast::Explode& node, bool outer, Span span);
  Rowset apply(const Rowset& input, const ast::Values& node, bool outer, Span span);
  // Appends a column with no name for each array.
  Rowset explode(Rowset input, const ExprList& arrays, bool outer, Span span);
  bool name_columns(Rowset& rowset, size_t first, const ast::Name& alias,
                    const std::vector<ast::ColumnDefinition>& names);
  // What the plan holds for the value of a column.
  static ExprPtr storable(const ExprPtr& value);
  bool require_column_type(TypeRef type, Span span);
  bool require_comparable(TypeRef type, Span span, std::string_view clause);
  bool require_unique_names(const Rowset& rowset);

  // select.cpp
  class Selection;
  Rowset check_node(const ast::Select& node, Span span);
  Rowset check_node(const ast::Ordered& node, Span span);
  Rowset distinct(Rowset input, Span span);
  Rowset sorted(Rowset input, const ExprList& keys, const ast::Order& order);
  ExprPtr row_count(const ast::ExpressionPtr& count, std::string_view clause);

  // sets.cpp
  Rowset check_node(const ast::SetOperation& node, Span span);
  bool align_by_name(std::vector<Rowset>& inputs, const ast::SetOperation& node, Span span);
  bool align_types(std::vector<Rowset>& inputs, const ast::SetOperation& node);
  Rowset counted(const Rowset& left, const Rowset& right, const ast::SetOperation& node, Span span);

  // reshaping.cpp
  Rowset check_node(const ast::Pivot& node, Span span);
  Rowset check_node(const ast::Unpivot& node, Span span);
  Rowset check_node(const ast::Sample& node, Span span);
  Rowset sampled(Rowset input, const ast::Sampling& sampling);

  // appliers.cpp
  Rowset apply(const Rowset& input, const ast::Applier& node, bool outer, Span span);

  // operator_statements.cpp
  Rowset check_node(const ast::Process& node, Span span);
  Rowset check_node(const ast::Reduce& node, Span span);
  Rowset check_node(const ast::Combine& node, Span span);
  Rowset apply_user(const Rowset& input, const ast::Applier& node, bool outer);
  Rowset grouped(const ast::Operator& node, std::vector<Rowset> inputs, const std::vector<ExprList>& keys,
                 const std::vector<const std::vector<ast::SortKey>*>& presorts);

  // files.cpp
  Rowset check_node(const ast::Extract& node, Span span);
  Rowset extract_by_user(const ast::Extract& node, plan::Scan scan, const Rowset& result, Span span);
  bool encode_by_user(const ast::Output& node, plan::Output& output, Rowset& rows, Span span);

  friend class Grouping;
  friend class OperatorClauses;
  friend class UserOperator;
  friend class Windows;

  Context& context_;
  plan::Plan& plan_;
};

}  // namespace usql::check

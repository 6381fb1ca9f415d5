// One INSERT, UPDATE, DELETE or MERGE. Each comes down to ids of rows to remove, and rows to append.
#pragma once

#include "frontend/check/tables.h"

namespace usql::check {

class TableChange {
 public:
  TableChange(Context& context, Span span)
      : context_(context), plan_(context.plan), tables_(*context.tables), queries_(context), span_(span) {}

  void run(const ast::Insert& node);
  void run(const ast::Update& node);
  void run(const ast::Delete& node);
  void run(const ast::Merge& node);

 private:
  // What becomes of a row that no partition suits: the job fails, unless this says otherwise.
  struct Homeless {
    bool is_ignored = false;
    std::optional<Tables::Partition> shelter;
  };

  bool open(const ast::ObjectName& name);
  Rowset target_rows(const ast::TargetTable& target);
  Rowset where(Rowset rows, const ast::Expression* condition);
  std::optional<std::vector<size_t>> positions_of(const std::vector<ast::Name>& names, bool has_label);
  bool require_width(size_t given, size_t wanted, Span span);
  ExprPtr converted(const ExprPtr& value, size_t position, Span span);
  Rowset inserted_rows(const ast::Insert& node, const std::vector<size_t>& positions);
  ExprList whole_row(const std::vector<size_t>& positions, const ExprList& values,
                     std::span<const size_t> labelled = {});
  void add_routed(const Rowset& input, const ExprList& values, const Homeless& homeless);
  void add_placed(const Rowset& input, ExprList values, const Tables::Partition& partition);
  void add_removed(const Rowset& rows);
  void add_updated(const Rowset& rows, const std::vector<ast::ColumnAssignment>& assignments);
  void add_merged(Rowset rows, const ast::Merge& node, ast::Merge::Clause::When when);
  std::pair<Rowset, ExprPtr> counted(const Rowset& rows, const plan::Columns& keys);
  Rowset failing_if(Rowset rows, const ExprPtr& test, ExprList message);
  void finish(bool may_match_twice);

  Context& context_;
  plan::Plan& plan_;
  Tables& tables_;
  QueryChecker queries_;
  Span span_;
  const size_t reported_ = context_.diagnostics.count();
  Table table_;
  std::vector<Rowset> removed_;
  std::vector<Rowset> added_;
};

}  // namespace usql::check

// The script's tables, as each statement leaves them.
//
// A job reads only files from before it, and writes once, at its end. So a table's rows are known as a formula: its
// stored files, less those that UPDATE and its kin retire, and the rowsets that are pending for it. A later statement
// that reads or changes the table works on that formula.
#pragma once

#include "frontend/check/queries.h"
#include "frontend/check/table_schema.h"

namespace usql::check {

struct Table {
  catalog::Name name;
  TableSchema schema;
  std::string definition;
  Span span;  // Of this use.

  // In a rowset of a table's rows, these two follow its columns. Pending rows have only the first.
  size_t partition_column() const { return schema.columns.size(); }
  size_t id_column() const { return schema.columns.size() + 1; }
};

class Tables {
 public:
  // A partition as a statement names it.
  struct Partition {
    ExprPtr number;
    ExprList values;
  };

  explicit Tables(Context& context) : context_(context), plan_(context.plan), queries_(context) {}

  // table_statements.cpp
  void run(const ast::CreateTable& node);
  void run(const ast::CreateIndex& node);
  void run(const ast::AlterPartitions& node);
  void run(const ast::AddColumns& node);
  void run(const ast::DropColumns& node);
  void run(const ast::RebuildTable& node);
  void run(const ast::TruncateTable& node);
  void run(const ast::RenameTable& node);
  void run(const ast::Statistics& node);
  void drop_statistics(const ast::Drop& node);
  ExprPtr partition_exists(const std::vector<ast::Argument>& arguments, Span span);
  // The result of a step that has a label; null after an error. A table that is not partitioned takes no values.
  std::optional<Partition> take_labelled(const Table& table, catalog::Step step,
                                         std::span<const ast::Expression* const> values, Span span);
  std::optional<Partition> take_labelled(const Table& table, catalog::Step step, const ast::PartitionLabel& label);

  // tables.cpp
  std::optional<Table> find(const ast::ObjectName& name, bool is_written_to = true);
  Rowset read(const catalog::Object& table, Span span);
  Rowset read_system_view(const catalog::Name& name, Span span);
  // A row for each partition: its number, then its values.
  Rowset partitions(const Table& table);
  // With each row's partition, and with an id that `remove` takes.
  Rowset identified_rows(const Table& table);
  // `ids` has one column, in which no id comes twice.
  void remove(const Table& table, const Rowset& ids);
  void append(const Table& table, Rowset rows);
  // Has the job print each row's one string once it has succeeded.
  void remark(const Rowset& lines, Span span);
  // Called before `name` is dropped, or given to another table.
  void forget(const catalog::Name& name);
  void write_all();

  // A rowset of new columns with no names.
  Rowset projected(const Rowset& input, const ExprList& values, Span span);
  // The keys are over the two sides; the result has the columns of `left`, and of `right` too for an outer join.
  Rowset joined(plan::JoinKind kind, const Rowset& left, const ExprList& left_keys, const Rowset& right,
                size_t first_key, Span span);

 private:
  struct State {
    Table table;
    std::vector<Rowset> pending;
    std::vector<Rowset> retired;  // The ids of files.
  };

  // table_statements.cpp
  void fill_new(const Table& table, const Rowset& rows, const ExprPtr& is_new);
  void redefine(const Table& table, const TableSchema& schema);
  void empty(const Table& table, const ExprPtr& partition);

  // tables.cpp
  std::optional<Table> table_of(const catalog::Object& object, Span span);
  State& state_of(const Table& table);
  Rowset stored_rows(const Table& table, uint32_t retiring_statement = 0);
  Rowset all_rows(const Table& table);
  Rowset listing(catalog::Step step, const TypedColumns& columns, Span span);
  Rowset united(const std::vector<Rowset>& rowsets, Span span);
  ExprPtr file_of(const Rowset& rows, size_t id_column, Span span) const;
  void add_output(const Rowset& rows, const std::string& what, const std::string& outputter, const ExprList& arguments,
                  Span span);

  Context& context_;
  plan::Plan& plan_;
  QueryChecker queries_;
  std::map<catalog::Name, State> states_;
  std::map<std::string, TableSchema> schemas_;  // By their definitions.
  Rowset numbered_;                             // The pending rows among the last identified_rows.
};

}  // namespace usql::check

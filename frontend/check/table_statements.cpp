// CREATE, ALTER, TRUNCATE and RENAME of tables, and their partitions and statistics.
#include <algorithm>

#include "frontend/check/tables.h"

namespace usql::check {
namespace {

using catalog::Action;

const std::string kTable(catalog::kTable);

constexpr Message kHasIndex{"table-index", "table '{}' already has a clustered index"};
constexpr Message kNeedsIndex{"table-index", "CREATE TABLE AS needs a clustered index"};
constexpr Message kPartitionedQuery{
    "partition", "CREATE TABLE AS cannot make partitions; create the table, add them, and then INSERT"};
constexpr Message kNotPartitioned{"partition", "table '{}' is not partitioned"};
constexpr Message kLabelSize{"partition", "a partition of table '{}' has {} value(s), and {} are given"};
constexpr Message kKeyColumn{"key-column", "column '{}' cannot be dropped: it is {}"};
constexpr Message kOtherSchema{"bad-name", "RENAME TABLE cannot move a table to another schema"};
constexpr Message kNeedsTableName{"partition",
                                  "the first argument of PARTITION.EXISTS is the name of a table, without quotes"};

// As catalog::Label has them.
ExprList label_of(Context& context, const ExprList& values) {
  ExpressionChecker checker(context);
  ExprList label;
  for (const bool is_key : {false, true}) {
    for (const ExprPtr& value : values) {
      TypeRef type = value->type->core();
      const char* format = type->is_real()                          ? "R"
                           : type->kind == Type::kDateTime          ? (is_key ? "yyyy-MM-ddTHH:mm:ss.fffffff" : "o")
                           : type->kind == Type::kDecimal && is_key ? "G29"
                                                                    : nullptr;
      const ExprPtr printed =
          type->kind != Type::kChar
              ? value
              : checker.conversions().implicit(
                    value, type == value->type ? Type::of(Type::kInt) : Type::of(Type::kInt)->or_null());
      label.push_back(checker.to_text(printed, format ? make_string(format, value->span) : nullptr));
    }
  }
  return label;
}

}  // namespace

std::optional<Tables::Partition> Tables::take_labelled(const Table& table, catalog::Step step,
                                                       std::span<const ast::Expression* const> values, Span span) {
  const std::vector<size_t> positions = table.schema.partition_positions();
  if (values.size() != positions.size()) {
    context_.report(span, positions.empty() ? kNotPartitioned : kLabelSize, table.name.text(), positions.size(),
                    values.size());
    return std::nullopt;
  }
  Partition partition;
  for (size_t i = 0; i < values.size(); ++i) {
    const TypedColumn& column = table.schema.columns[positions[i]];
    const ExprPtr value = ExpressionChecker(context_).check(*values[i], column.type);
    if (!context_.require_start_up_value(value, "a partition's value")) return std::nullopt;
    partition.values.push_back(value->op == Op::kConstant ? value : context_.add_variable(column.name, value));
  }
  step.name = table.name;
  partition.number = context_.definitions->take(std::move(step), span, label_of(context_, partition.values));
  return failed(partition.number) ? std::nullopt : std::optional(partition);
}

std::optional<Tables::Partition> Tables::take_labelled(const Table& table, catalog::Step step,
                                                       const ast::PartitionLabel& label) {
  std::vector<const ast::Expression*> values;
  for (const ast::ExpressionPtr& value : label.values) values.push_back(value.get());
  return take_labelled(table, std::move(step), values, values.empty() ? table.span : label.span);
}

ExprPtr Tables::partition_exists(const std::vector<ast::Argument>& arguments, Span span) {
  std::vector<const ast::Expression*> values;
  for (const ast::Argument& argument : arguments) values.push_back(argument.value.get());
  ast::ObjectName name;
  if (values.empty() || std::ranges::contains(values, nullptr) || (name.parts = object_name_in(*values[0])).empty())
    return context_.fail(span, kNeedsTableName);
  name.span = values[0]->span;
  const std::optional<Table> table = find(name, false);
  const auto partition =
      table ? take_labelled(*table, {Action::kPartitionExists}, std::span(values).subspan(1), span) : std::nullopt;
  if (!partition) return make_error(span);
  return context_.add_variable("PARTITION.EXISTS", make_binary(BinaryOperator::kGreater, partition->number,
                                                               make_default(partition->number->type, span), span));
}

void Tables::run(const ast::CreateTable& node) {
  Definitions& definitions = *context_.definitions;
  const Span span = node.object.name.span;
  const Rowset rows = node.query ? queries_.check(*node.query) : Rowset{};
  TableSchema schema{check_columns(context_, node.columns).value_or(TypedColumns{})};
  for (const NamedColumn& column : rows.columns) {
    if (!add_column(context_, schema.columns, {column.name, plan_.type_of(column.id)}, column.span)) return;
  }
  const std::optional<catalog::Name> name = definitions.resolve(node.object.name, kTable, true);
  if (!name || schema.columns.empty() || !schema.add_layout(context_, node.layout)) return;
  if (rows && (schema.index.empty() || !schema.partition_keys.empty()))
    return (void)context_.report(span, schema.index.empty() ? kNeedsIndex : kPartitionedQuery);
  const Table table{*name, schema, schema.definition(name->object), span};
  const bool existed = definitions.find(*name).has_value();
  const ExprPtr made = definitions.take({rows ? Action::kCreateToFill : Action::kCreate, kTable, *name,
                                         table.definition, node.object.if_not_exists, schema.parts()},
                                        span);
  if (!rows || failed(made)) return;
  if (!node.object.if_not_exists) return fill_new(table, rows, nullptr);
  // A table with other columns is left as it is; and if it is gone when the job runs, the job is out of date.
  if (existed && definitions.require(*name, {kTable}, span).value_or(catalog::Object{}).definition != table.definition)
    return;
  fill_new(table, rows,
           context_.add_variable("IF NOT EXISTS",
                                 make_binary(BinaryOperator::kGreater, made, make_default(made->type, span), span)));
}

void Tables::fill_new(const Table& table, const Rowset& rows, const ExprPtr& is_new) {
  const ExprPtr outer = std::exchange(context_.guard, is_new ? is_new : context_.guard);
  if (const std::optional<Partition> whole = take_labelled(table, {Action::kFindPartition}, {})) {
    ExprList values = queries_.read_all(rows);
    values.push_back(whole->number);
    append(table, projected(queries_.gated(rows), values, table.span));
  }
  context_.guard = outer;
}

// Pending rows follow the table's columns by name.
void Tables::redefine(const Table& table, const TableSchema& schema) {
  const Table changed{table.name, schema, schema.definition(table.name.object), table.span};
  context_.definitions->take({Action::kReplace, kTable, table.name, changed.definition, false, schema.parts()},
                             table.span);
  State& state = state_of(table);
  context_.clash_if(context_.guard && !state.pending.empty());
  state.table = changed;
  for (Rowset& rows : state.pending) {
    const ExprList old = queries_.read_all(rows);
    ExprList values;
    for (const auto& [name, type] : schema.columns) {
      const std::optional<size_t> position = table.schema.position_of(name);
      values.push_back(position ? old[*position] : make_default(type, table.span));
    }
    values.push_back(old.back());
    rows = projected(rows, values, table.span);
  }
}

void Tables::run(const ast::CreateIndex& node) {
  const std::optional<Table> table = find(node.table);
  if (!table) return;
  TableSchema schema = table->schema;
  if (!schema.index.empty()) return (void)context_.report(table->span, kHasIndex, table->name.text());
  if (schema.add_layout(context_, node.layout)) redefine(*table, schema);
}

void Tables::run(const ast::AddColumns& node) {
  const std::optional<Table> table = find(node.table);
  const std::optional<TypedColumns> added = check_columns(context_, node.columns);
  if (!table || !added) return;
  TableSchema schema = table->schema;
  for (size_t i = 0; i < added->size(); ++i) {
    if (!add_column(context_, schema.columns, (*added)[i], node.columns[i].name.span)) return;
  }
  redefine(*table, schema);
}

void Tables::run(const ast::DropColumns& node) {
  const std::optional<Table> table = find(node.table);
  if (!table) return;
  TableSchema schema = table->schema;
  for (const ast::Name& name : node.columns) {
    if (!find_column(context_, schema, name)) return;
    if (schema.is_key(name.text) || schema.columns.size() == 1) {
      context_.report(
          name.span, kKeyColumn, name.text,
          schema.is_key(name.text) ? "a key of the index, the partitions or the distribution" : "the table's last");
      return;
    }
    std::erase_if(schema.columns, [&](const TypedColumn& column) { return column.name == name.text; });
    context_.definitions->take({Action::kForgetColumn, kTable, table->name, name.text}, name.span);
  }
  redefine(*table, schema);
}

// Takes away the pending rows of one partition, or of all. A step that is not taken gives 0, which is no partition's
// number.
void Tables::empty(const Table& table, const ExprPtr& partition) {
  State& state = state_of(table);
  if (!partition && !context_.guard) state = {table};
  for (Rowset& rows : state.pending) {
    const ExprPtr is_gone =
        partition ? make_test(Op::kEqual, {plan_.read(rows.columns.back().id, table.span), partition}) : context_.guard;
    rows.node = plan_.filter(rows.node, {make_test(Op::kNot, {is_gone})});
  }
}

void Tables::run(const ast::AlterPartitions& node) {
  const std::optional<Table> table = find(node.table);
  for (size_t i = 0; table && i < node.partitions.size(); ++i) {
    const auto partition = take_labelled(
        *table,
        {.action = node.is_add ? Action::kAddPartition : Action::kDropPartition, .is_conditional = node.is_conditional},
        node.partitions[i]);
    if (partition && !node.is_add) empty(*table, partition->number);
  }
}

void Tables::run(const ast::TruncateTable& node) {
  const std::optional<Table> table = find(node.table);
  if (!table) return;
  for (const ast::PartitionLabel& label : node.partitions) {
    if (const std::optional<Partition> partition = take_labelled(*table, {Action::kTruncate}, label))
      empty(*table, partition->number);
  }
  if (!node.partitions.empty()) return;
  context_.definitions->take({Action::kTruncate, kTable, table->name}, table->span);
  empty(*table, nullptr);
}

void Tables::run(const ast::RebuildTable& node) {
  const std::optional<Table> table = find(node.table);
  if (!table || table->schema.index.empty()) return;
  Rowset stored = stored_rows(*table);
  stored.columns.pop_back();
  context_.definitions->take({Action::kTruncate, kTable, table->name}, table->span);
  append(*table, stored);
}

void Tables::run(const ast::RenameTable& node) {
  Definitions& definitions = *context_.definitions;
  const std::optional<catalog::Name> from = definitions.resolve(node.table, kTable, true);
  std::optional<catalog::Name> to = definitions.resolve(node.renamed.name, kTable, true);
  if (!from || !to) return;
  if (node.renamed.name.parts.size() == 1) to = {from->database, from->schema, to->object};
  if (to->container() != from->container()) return (void)context_.report(node.renamed.name.span, kOtherSchema);
  // Whether to rename is settled now, and the job makes sure that it still holds.
  if (node.if_exists && !definitions.find(*from))
    return (void)definitions.take({Action::kExpect, "", *from}, node.table.span);
  if (node.renamed.if_not_exists && definitions.find(*to))
    return (void)definitions.require(*to, {kTable}, node.renamed.name.span);
  const std::optional<Table> table = find(node.table);
  if (!table || failed(definitions.take({Action::kRename, kTable, *from, to->object}, node.renamed.name.span))) return;
  State state = state_of(*table);
  forget(*from);
  forget(*to);
  state.table.name = *to;
  const Table renamed = (states_[*to] = std::move(state)).table;
  redefine(renamed, renamed.schema);
}

void Tables::run(const ast::Statistics& node) {
  const std::optional<Table> table = find(node.table);
  if (!table) return;
  std::vector<catalog::Part> columns;
  for (const ast::Name& name : node.columns) {
    if (find_column(context_, table->schema, name)) columns.push_back({"column", name.text});
  }
  context_.definitions->take({node.columns.empty() ? Action::kUpdateStatistics : Action::kCreateStatistics, kTable,
                              table->name, node.name.text, node.is_conditional, columns},
                             node.name.span);
}

void Tables::drop_statistics(const ast::Drop& node) {
  if (const std::optional<Table> table = node.table ? find(*node.table) : std::nullopt)
    context_.definitions->take(
        {Action::kDropStatistics, kTable, table->name, node.name.parts.back().text, node.if_exists}, node.name.span);
}

}  // namespace usql::check

// The formula for a table's rows: reading it, adding to it, and writing what is pending.
#include "frontend/check/tables.h"

#include <algorithm>

#include "frontend/check/windows.h"
#include "runtime/catalog/system_views.h"
#include "runtime/catalog/tables.h"

namespace usql::check {
namespace {

using catalog::Action;

constexpr std::string_view kTables = "Internal.Tables";

constexpr Message kUnknownView{"unknown-object", "there is no view 'usql.{}'"};

TypeRef long_type() { return Type::of(Type::kLong); }

Rowset first_columns(Rowset rows, size_t count) {
  rows.columns.resize(count);
  return rows;
}

// A stored definition means the same whatever the script has declared.
template <class Check>
auto in_plain_scope(Context& context, Check check) {
  Scope outer = std::exchange(context.scope, Scope::starting_in("", ""));
  std::erase(context.scope.usings, "");
  auto result = check();
  context.scope = std::move(outer);
  return result;
}

}  // namespace

std::optional<Table> Tables::table_of(const catalog::Object& object, Span span) {
  if (!schemas_.contains(object.definition)) {
    const auto* node = context_.definitions->syntax_of<ast::CreateTable>(object);
    if (node == nullptr) return std::nullopt;
    TableSchema schema{
        in_plain_scope(context_, [&] { return check_columns(context_, node->columns); }).value_or(TypedColumns{})};
    if (schema.columns.empty() || !schema.add_layout(context_, node->layout)) return std::nullopt;
    schemas_[object.definition] = std::move(schema);
  }
  return Table{object.name, schemas_[object.definition], object.definition, span};
}

std::optional<Table> Tables::find(const ast::ObjectName& name, bool is_written_to) {
  const std::optional<catalog::Object> object = context_.definitions->require(name, {catalog::kTable}, is_written_to);
  return object ? table_of(*object, name.span) : std::nullopt;
}

Tables::State& Tables::state_of(const Table& table) {
  State& state = states_[table.name];
  if (state.pending.empty()) state.table = table;
  if (state.table.definition == table.definition) return state;
  // Another branch of an IF has filled it under another definition.
  context_.clash_if(true);
  return state = {table};
}

void Tables::forget(const catalog::Name& name) {
  std::erase_if(states_, [&](const auto& entry) {
    const bool is_gone = name.covers(entry.first);
    context_.clash_if(is_gone && context_.guard && !entry.second.pending.empty());
    return is_gone;
  });
}

Rowset Tables::projected(const Rowset& input, const ExprList& values, Span span) {
  Rowset result;
  for (const ExprPtr& value : values) result.columns.push_back({"", "", plan_.add_column("", value->type), span});
  result.node = plan_.add(plan::Project{values}, {input.node}, result.ids(), span);
  return result;
}

Rowset Tables::joined(plan::JoinKind kind, const Rowset& left, const ExprList& left_keys, const Rowset& right,
                      size_t first_key, Span span) {
  const Rowset other = queries_.with_fresh_ids(right);
  const ExprList values = queries_.read_all(other);
  Rowset result = left;
  if (kind == plan::JoinKind::kLeftOuter) result.columns.append_range(other.columns);
  result.node =
      plan_.add(plan::Join{kind, left_keys, {values.begin() + static_cast<ptrdiff_t>(first_key), values.end()}},
                {left.node, other.node}, plan::unique(result.ids()), span);
  return result;
}

Rowset Tables::united(const std::vector<Rowset>& rowsets, Span span) {
  return rowsets.size() == 1 ? rowsets[0] : queries_.union_all(rowsets, span);
}

ExprPtr Tables::file_of(const Rowset& rows, size_t id_column, Span span) const {
  return make_binary(BinaryOperator::kShiftRight, plan_.read(rows.columns[id_column].id, span),
                     make_integer(Type::of(Type::kInt), rt::kRowBits, span), span);
}

Rowset Tables::stored_rows(const Table& table, uint32_t retiring_statement) {
  const Span span = table.span;
  Rowset rows;
  const auto add = [&](const std::string& name, TypeRef type) {
    rows.columns.push_back({"", name, plan_.add_column(name, type), span});
  };
  for (const auto& [name, type] : table.schema.columns) add(name, type);
  add("$partition", long_type());
  add(std::string(rt::kRowIdField), long_type());

  plan::Scan scan{.paths = {make_string(table.name.text(), span)}, .takes_tests = true, .table = plan::TableFacts{}};
  scan.file_columns.push_back({rows.columns[table.partition_column()].id, rt::FileColumnKind::kVirtual});
  for (const size_t position : table.schema.partition_positions())
    scan.file_columns.push_back({rows.columns[position].id, rt::FileColumnKind::kVirtual});
  for (const NamedColumn& column : rows.columns) {
    if (!std::ranges::contains(scan.file_columns, column.id, &plan::Scan::FileColumn::id))
      scan.fields.push_back(column.id);
  }
  if (const std::optional<catalog::Object> object = context_.definitions->find(table.name))
    scan.table->files = context_.definitions->catalog().files_of(*object);
  ExprList arguments{context_.definitions->take({Action::kListFiles, "", table.name}, span)};
  if (retiring_statement != 0) arguments.push_back(make_integer(long_type(), retiring_statement, span));
  scan.extractor = ExpressionChecker(context_).call_static(kTables, retiring_statement != 0 ? "RetiredFiles" : "Files",
                                                           arguments, span);
  rows.node = plan_.add(std::move(scan), {}, rows.ids(), span);
  rows = queries_.gated(rows);

  const State& state = state_of(table);
  if (state.retired.empty()) return rows;
  return joined(plan::JoinKind::kLeftAnti, rows, {file_of(rows, table.id_column(), span)}, united(state.retired, span),
                0, span);
}

Rowset Tables::all_rows(const Table& table) {
  std::vector<Rowset> parts{first_columns(stored_rows(table), table.id_column())};
  for (const Rowset& pending : state_of(table).pending) parts.push_back(queries_.gated(pending));
  return united(parts, table.span);
}

Rowset Tables::read(const catalog::Object& object, Span span) {
  const std::optional<Table> table = table_of(object, span);
  return table ? first_columns(all_rows(*table), table->partition_column()) : Rowset{};
}

Rowset Tables::listing(catalog::Step step, const TypedColumns& columns, Span span) {
  Rowset rows;
  for (const auto& [name, type] : columns) rows.columns.push_back({"", name, plan_.add_column(name, type), span});
  plan::Scan scan{.paths = {make_string(step.name.text(), span)},
                  .fields = rows.ids(),
                  .table = plan::TableFacts{.is_listing = true}};
  scan.extractor = ExpressionChecker(context_).call_static(kTables, "Listing",
                                                           {context_.definitions->take(std::move(step), span)}, span);
  rows.node = plan_.add(std::move(scan), {}, rows.ids(), span);
  return queries_.gated(rows);
}

Rowset Tables::read_system_view(const catalog::Name& name, Span span) {
  Definitions& definitions = *context_.definitions;
  const catalog::SystemView* view = catalog::find_system_view(name.object);
  if (view == nullptr) {
    std::vector<std::string> names;
    for (const catalog::SystemView& each : catalog::system_views()) names.emplace_back(each.name);
    context_.report(span, kUnknownView, name.object).suggest(name.object, names).replacement.clear();
    return {};
  }
  if (!definitions.require(catalog::Name{name.database}, {catalog::kDatabase}, span)) return {};
  const auto* type = definitions.syntax_of<ast::CreateType>(
      {.name = name, .definition = "CREATE TYPE t AS TABLE (" + view->columns + ");"});
  const auto columns = in_plain_scope(context_, [&] { return check_columns(context_, type->columns); });
  return listing({Action::kListSystemView, "", name, name.object}, columns.value_or(TypedColumns{}), span);
}

Rowset Tables::partitions(const Table& table) {
  TypedColumns columns{{"$partition", long_type()}};
  for (const size_t position : table.schema.partition_positions()) columns.push_back(table.schema.columns[position]);
  return listing({Action::kListPartitions, "", table.name}, columns, table.span);
}

Rowset Tables::identified_rows(const Table& table) {
  const Rowset stored = stored_rows(table);
  const State& state = state_of(table);
  numbered_ = {};
  if (state.pending.empty()) return stored;
  // Their ids are negative, so they are in no file.
  const Rowset pending = united(state.pending, table.span);
  Windows windows(queries_, pending);
  ExprList values = queries_.read_all(pending);
  values.push_back(make(Op::kNegate, long_type(), table.span, {windows.row_number({}, table.span)}));
  numbered_ = projected({windows.build(pending.node), {}}, values, table.span);
  return united({stored, queries_.gated(numbered_)}, table.span);
}

// The files that hold one of the rows are retired, and their other rows are read again and become pending.
void Tables::remove(const Table& table, const Rowset& ids) {
  const Span span = table.span;
  Rowset files = projected(ids, {file_of(ids, 0, span)}, span);
  files.node = plan_.add(plan::Aggregate{files.ids(), {}}, {files.node}, files.ids(), span);
  const uint32_t statement = context_.new_id();
  add_output(files, table.name.text(), "Retire", {make_integer(long_type(), statement, span)}, span);

  const Rowset stored = stored_rows(table, statement);
  std::vector<Rowset> touched{
      joined(plan::JoinKind::kLeftSemi, stored, {file_of(stored, table.id_column(), span)}, files, 0, span)};
  if (numbered_) touched.push_back(numbered_);
  State& state = state_of(table);
  state.pending.clear();
  state.retired.push_back(files);
  const Rowset rows = united(touched, span);
  append(table, first_columns(
                    joined(plan::JoinKind::kLeftAnti, rows, {plan_.read(rows.columns.back().id, span)}, ids, 0, span),
                    table.id_column()));
}

void Tables::append(const Table& table, Rowset rows) { state_of(table).pending.push_back(std::move(rows)); }

void Tables::remark(const Rowset& lines, Span span) { add_output(lines, "", "Remarks", {}, span); }

void Tables::add_output(const Rowset& rows, const std::string& what, const std::string& outputter,
                        const ExprList& arguments, Span span) {
  plan::Output output{.path = make_string(what, span),
                      .outputter = ExpressionChecker(context_).call_static(kTables, outputter, arguments, span),
                      .fields = rows.ids(),
                      .names = names_of(rows.columns),
                      .is_to_catalog = true};
  plan_.outputs.push_back(plan_.add(std::move(output), {rows.node}, {}, span));
}

void Tables::write_all() {
  for (const auto& [name, state] : states_) {
    if (state.pending.empty()) continue;
    const TableSchema& schema = state.table.schema;
    const Span span = state.table.span;
    Rowset rows = united(state.pending, span);
    for (size_t i = 0; i < schema.columns.size(); ++i) rows.columns[i].name = schema.columns[i].name;
    plan::Sort sort;
    if (!schema.partition_keys.empty()) sort.keys.push_back({rows.columns.back().id});
    for (const auto& [column, descending] : schema.index_keys) sort.keys.push_back({rows.find(column)->id, descending});
    rows.node = plan_.add(std::move(sort), {rows.node}, plan::unique(rows.ids()), span);
    add_output(rows, name.text(), "Append", {}, span);
  }
}

}  // namespace usql::check

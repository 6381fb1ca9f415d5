// Wherever rows of the target are joined with others, the target's columns come first.
#include "frontend/check/table_changes.h"

#include <algorithm>

namespace usql::check {
namespace {

using Routing = ast::Insert::Routing;
using Clause = ast::Merge::Clause;

constexpr Message kNoIndex{"table-index", "table '{}' takes no rows until CREATE CLUSTERED INDEX gives it an index"};
constexpr Message kNeedsRouting{"partition",
                                "table '{}' is partitioned, so INSERT needs PARTITION (...) or ON INTEGRITY VIOLATION"};
constexpr Message kNotPartitioned{
    "partition", "table '{}' is not partitioned, so INSERT takes no PARTITION or ON INTEGRITY VIOLATION"};
constexpr Message kLabelledColumn{"partition",
                                  "PARTITION (...) gives column '{}' its value, so leave it out of this list"};
constexpr Message kListedTwice{"duplicate-column", "column '{}' is listed twice"};
constexpr Message kWidth{"column-count", "this gives {} column(s), and table '{}' takes {} here"};
constexpr Message kColumnType{"column-type", "column '{}' of table '{}' is '{}', and this gives it '{}'"};
constexpr Message kNeedsValue{"column-type",
                              "column '{}' of table '{}' is '{}', which cannot be null, so it needs a value"};

}  // namespace

bool TableChange::open(const ast::ObjectName& name) {
  const std::optional<Table> table = tables_.find(name);
  if (table) table_ = *table;
  if (table && table->schema.index.empty()) context_.report(name.span, kNoIndex, table->name.text());
  return !table_.schema.index.empty();
}

Rowset TableChange::target_rows(const ast::TargetTable& target) {
  if (!open(target.name)) return {};
  Rowset rows = tables_.identified_rows(table_);
  target.alias ? rows.qualify(target.alias->text) : rows.qualify(table_.name.object, table_.name);
  for (size_t i = table_.partition_column(); i < rows.columns.size(); ++i) rows.columns[i].qualifier.clear();
  return rows;
}

Rowset TableChange::where(Rowset rows, const ast::Expression* condition) {
  if (rows && condition)
    rows.node =
        plan_.filter(rows.node, {ExpressionChecker(context_, rows.columns).check(*condition, Type::of(Type::kBool))});
  return rows;
}

std::optional<std::vector<size_t>> TableChange::positions_of(const std::vector<ast::Name>& names, bool has_label) {
  const std::vector<size_t> labelled = has_label ? table_.schema.partition_positions() : std::vector<size_t>{};
  std::vector<size_t> positions;
  for (size_t i = 0; names.empty() && i < table_.schema.columns.size(); ++i) {
    if (!std::ranges::contains(labelled, i)) positions.push_back(i);
  }
  for (const ast::Name& name : names) {
    const std::optional<size_t> position = find_column(context_, table_.schema, name);
    if (!position) return std::nullopt;
    if (std::ranges::contains(positions, *position) || std::ranges::contains(labelled, *position)) {
      context_.report(name.span, std::ranges::contains(labelled, *position) ? kLabelledColumn : kListedTwice,
                      name.text);
      return std::nullopt;
    }
    positions.push_back(*position);
  }
  return positions;
}

bool TableChange::require_width(size_t given, size_t wanted, Span span) {
  if (given != wanted) context_.report(span, kWidth, given, table_.name.text(), wanted);
  return given == wanted;
}

ExprPtr TableChange::converted(const ExprPtr& value, size_t position, Span span) {
  const auto& [name, type] = table_.schema.columns[position];
  if (ExprPtr result = Conversions(context_).try_implicit(value, type)) return result;
  context_.report(span, kColumnType, name, table_.name.text(), type->spelling(), value->type->spelling())
      .note("values are matched with columns by position, and must convert without a cast");
  return make_default(type, span);
}

ExprList TableChange::whole_row(const std::vector<size_t>& positions, const ExprList& values,
                                std::span<const size_t> labelled) {
  ExprList row(table_.schema.columns.size());
  for (size_t i = 0; i < values.size(); ++i) row[positions[i]] = converted(values[i], positions[i], values[i]->span);
  for (size_t i = 0; i < row.size(); ++i) {
    const auto& [name, type] = table_.schema.columns[i];
    if (row[i]) continue;
    row[i] = make_default(type, span_);
    if (!type->accepts_null() && !std::ranges::contains(labelled, i))
      context_.report(table_.span, kNeedsValue, name, table_.name.text(), type->spelling());
  }
  return row;
}

Rowset TableChange::failing_if(Rowset rows, const ExprPtr& test, ExprList message) {
  TypeRef nothing = Type::of(Type::kVoid);
  const ExprPtr failure = make({.op = Op::kThrow,
                                .type = nothing,
                                .span = span_,
                                .operands = {make(Op::kConcat, Type::of(Type::kString), span_, std::move(message))},
                                .constant = {.text = "System.InvalidOperationException"}});
  const ExprPtr check = make_conditional(test, failure, make(Op::kBlock, nothing, span_));
  rows.node =
      plan_.filter(rows.node, {make(Op::kBlock, Type::of(Type::kBool), span_, {check, make_bool(true, span_)})});
  return rows;
}

// The groups of `keys`, and the number of rows in each.
std::pair<Rowset, ExprPtr> TableChange::counted(const Rowset& rows, const plan::Columns& keys) {
  const ColumnId count = plan_.add_column("", Type::of(Type::kLong));
  plan::Node* node =
      plan_.add(plan::Aggregate{keys, {{plan::Fold::kCount, count}}}, {rows.node}, plan::concat(keys, {count}), span_);
  return {{node, keys.empty() ? std::vector<NamedColumn>{} : rows.columns}, plan_.read(count, span_)};
}

void TableChange::add_placed(const Rowset& input, ExprList values, const Tables::Partition& partition) {
  for (size_t i = 0; const size_t position : table_.schema.partition_positions())
    values[position] = partition.values[i++];
  values.push_back(partition.number);
  added_.push_back(tables_.projected(input, values, span_));
}

// Rows are joined with the table's partitions, and take the values of the one that they go to.
void TableChange::add_routed(const Rowset& input, const ExprList& values, const Homeless& homeless) {
  const std::vector<size_t> positions = table_.schema.partition_positions();
  if (positions.empty()) {
    if (const auto whole = tables_.take_labelled(table_, {catalog::Action::kFindPartition}, {}))
      add_placed(input, values, *whole);
    return;
  }
  Rowset rows = tables_.projected(input, values, span_);
  ExprList own = queries_.read_all(rows);
  ExprList keys;
  for (const size_t position : positions) keys.push_back(own[position]);
  rows = tables_.joined(plan::JoinKind::kLeftOuter, rows, keys, tables_.partitions(table_), 1, span_);
  const ExprList both = queries_.read_all(rows);
  Tables::Partition found{both[own.size()], {both.begin() + std::ssize(own) + 1, both.end()}};
  const ExprPtr is_homeless = make_test(Op::kEqual, {found.number, make_default(found.number->type, span_)});
  ExpressionChecker checker(context_);
  if (homeless.shelter) {
    found.number = make_conditional(is_homeless, homeless.shelter->number, found.number);
    for (size_t i = 0; i < keys.size(); ++i)
      found.values[i] = make_conditional(is_homeless, homeless.shelter->values[i], found.values[i]);
  } else if (homeless.is_ignored) {
    auto [total, count] = counted({plan_.filter(rows.node, {is_homeless})}, {});
    total.node = plan_.filter(total.node,
                              {make_binary(BinaryOperator::kGreater, count, make_default(count->type, span_), span_)});
    const ExprList words{
        make_string("warning: ON INTEGRITY VIOLATION IGNORE dropped ", span_), checker.to_text(count),
        make_string(fmt::format(" row(s) that no partition of table '{}' suits", table_.name.text()), span_)};
    tables_.remark(tables_.projected(total, {make(Op::kConcat, Type::of(Type::kString), span_, words)}, span_),
                   table_.span);
    rows.node = plan_.filter(rows.node, {make_test(Op::kNot, {is_homeless})});
  } else {
    ExprList words{make_string(fmt::format("table '{}' has no partition (", table_.name.text()), span_)};
    for (const ExprPtr& key : keys)
      words.insert(
          words.end(),
          {checker.to_text(key, key->type->core()->kind == Type::kDateTime ? make_string("s", span_) : nullptr),
           make_string(&key == &keys.back() ? ") for a row" : ", ", span_)});
    rows = failing_if(rows, is_homeless, words);
  }
  add_placed(rows, own, found);
}

Rowset TableChange::inserted_rows(const ast::Insert& node, const std::vector<size_t>& positions) {
  if (node.query) {
    const Rowset rows = queries_.check_with_bare_nulls(*node.query);
    return rows && require_width(rows.columns.size(), positions.size(), node.query->span) ? rows : Rowset{};
  }
  std::vector<ExprList> columns(positions.size());
  for (const std::vector<ast::ExpressionPtr>& row : node.rows) {
    if (!require_width(row.size(), positions.size(), row.empty() ? span_ : row[0]->span)) return {};
    for (size_t i = 0; i < row.size(); ++i)
      columns[i].push_back(converted(ExpressionChecker(context_).check(*row[i]), positions[i], row[i]->span));
  }
  return context_.diagnostics.has_errors(reported_) || columns.empty() ? Rowset{}
                                                                       : queries_.values(std::move(columns), span_);
}

void TableChange::run(const ast::Insert& node) {
  if (!open(node.table)) return;
  const std::vector<size_t> keys = table_.schema.partition_positions();
  if (keys.empty() != (node.routing == Routing::kNone))
    return (void)context_.report(table_.span, keys.empty() ? kNotPartitioned : kNeedsRouting, table_.name.text());
  const bool is_placed = node.routing == Routing::kPartition;
  const std::optional<std::vector<size_t>> positions = positions_of(node.columns, is_placed);
  const Rowset rows = positions ? inserted_rows(node, *positions) : Rowset{};
  if (!positions || !rows) return;
  const ExprList values = whole_row(*positions, queries_.read_all(rows), is_placed ? keys : std::vector<size_t>{});
  const auto labelled = node.label.values.empty()
                            ? std::nullopt
                            : tables_.take_labelled(table_, {catalog::Action::kFindPartition}, node.label);
  if (context_.diagnostics.has_errors(reported_)) return;
  is_placed&& labelled ? add_placed(rows, values, *labelled)
                       : add_routed(rows, values, {node.routing == Routing::kIgnoreViolations, labelled});
  finish(false);
}

void TableChange::add_removed(const Rowset& rows) {
  removed_.push_back(tables_.projected(rows, {plan_.read(rows.columns[table_.id_column()].id, span_)}, span_));
}

void TableChange::add_updated(const Rowset& rows, const std::vector<ast::ColumnAssignment>& assignments) {
  std::vector<ast::Name> names;
  for (const ast::ColumnAssignment& assignment : assignments) names.push_back(assignment.column);
  const std::optional<std::vector<size_t>> positions = positions_of(names, false);
  if (!positions) return;
  ExprList values = queries_.read_all(rows);
  values.resize(table_.id_column());
  for (size_t i = 0; i < assignments.size(); ++i) {
    const ast::Expression& value = *assignments[i].value;
    values[(*positions)[i]] =
        converted(ExpressionChecker(context_, rows.columns).check(value), (*positions)[i], value.span);
  }
  add_removed(rows);
  if (std::ranges::find_first_of(*positions, table_.schema.partition_positions()) == positions->end())
    return added_.push_back(tables_.projected(rows, values, span_));
  values.pop_back();
  add_routed(rows, values, {});
}

void TableChange::run(const ast::Update& node) {
  Rowset rows = target_rows(node.table);
  rows = node.from ? queries_.join(plan::JoinKind::kInner, rows, queries_.check(*node.from), node.where.get(),
                                   node.from->span)
                   : where(rows, node.where.get());
  if (rows) add_updated(rows, node.assignments);
  finish(node.from != nullptr);
}

void TableChange::run(const ast::Delete& node) {
  if (const Rowset rows = where(target_rows(node.table), node.where.get())) add_removed(rows);
  finish(false);
}

// Each row goes to the first clause whose condition it meets.
void TableChange::add_merged(Rowset rows, const ast::Merge& node, Clause::When when) {
  for (const Clause& clause : node.clauses) {
    if (clause.when != when) continue;
    ExpressionChecker checker(context_, rows.columns);
    plan::Columns meets;
    rows.node = plan_.extend(
        rows.node,
        {clause.condition ? checker.check(*clause.condition, Type::of(Type::kBool)) : make_bool(true, span_)}, meets);
    const Rowset own{plan_.filter(rows.node, {plan_.read(meets[0], span_)}), rows.columns};
    rows.node = plan_.filter(rows.node, {make_test(Op::kNot, {plan_.read(meets[0], span_)})});
    if (clause.action == Clause::Action::kDelete) add_removed(own);
    if (clause.action == Clause::Action::kUpdate) add_updated(own, clause.assignments);
    if (clause.action != Clause::Action::kInsert) continue;
    const std::optional<std::vector<size_t>> positions = positions_of(clause.columns, false);
    ExprList values;
    for (const ast::ExpressionPtr& value : clause.values) values.push_back(checker.check(*value));
    if (positions && require_width(values.size(), positions->size(), values.empty() ? span_ : values[0]->span))
      add_routed(own, whole_row(*positions, values), {});
  }
}

void TableChange::run(const ast::Merge& node) {
  // In the order of Clause::When.
  constexpr plan::JoinKind kJoins[] = {plan::JoinKind::kInner, plan::JoinKind::kRightAnti, plan::JoinKind::kLeftAnti};
  const Rowset target = target_rows(node.table);
  const Rowset source = queries_.check(*node.source);
  for (const Clause::When when :
       {Clause::When::kMatched, Clause::When::kNotMatched, Clause::When::kNotMatchedBySource}) {
    if (!std::ranges::contains(node.clauses, when, &Clause::when)) continue;
    if (const Rowset rows =
            queries_.join(kJoins[static_cast<size_t>(when)], target, source, node.condition.get(), node.source->span))
      add_merged(rows, node, when);
  }
  finish(true);
}

void TableChange::finish(bool may_match_twice) {
  if (context_.diagnostics.has_errors(reported_)) return;
  if (!removed_.empty()) {
    Rowset ids = removed_.size() == 1 ? removed_[0] : queries_.union_all(removed_, span_);
    if (may_match_twice) {
      const auto [groups, count] = counted(ids, ids.ids());
      ids = failing_if(
          groups, make_binary(BinaryOperator::kGreater, count, make_integer(count->type, 1, span_), span_),
          {make_string(fmt::format("a row of table '{}' matches more than one row of the source", table_.name.text()),
                       span_)});
    }
    tables_.remove(table_, ids);
  }
  for (const Rowset& rows : added_) tables_.append(table_, rows);
}

}  // namespace usql::check

// What can stand in a FROM clause: rowset variables, objects of the catalog, VALUES, joins and APPLY.
#include <algorithm>
#include <unordered_set>

#include "frontend/check/federated.h"
#include "frontend/check/routines.h"

namespace usql::check {
namespace {

constexpr Message kUnknownRowset{"unknown-rowset", "rowset '{}' is not defined"};
constexpr Message kScalarAsRowset{"unknown-rowset", "'{}' is a single value, and a rowset is needed here"};
constexpr Message kColumnType{"column-type", "a column cannot have type '{}'"};
constexpr Message kNotComparable{"not-comparable", "'{}' cannot be compared, as {} needs"};
constexpr Message kDuplicateColumn{"duplicate-column", "two columns are named '{}'"};
constexpr Message kDuplicateAlias{"duplicate-alias", "both sides of this join are named '{}'"};
constexpr Message kColumnCount{"column-count", "this gives {} column(s), and {} are named"};
constexpr Message kDeclaredType{"declared-type", "column '{}' has type '{}'"};
constexpr Message kValuesTypes{"values-types", "the values of column '{}' have no common type"};
constexpr Message kNotExplodable{"not-enumerable", "EXPLODE needs an array, a map or a sequence, and this is '{}'"};

Rowset qualified(Rowset rowset, const std::string& qualifier) {
  rowset.qualify(qualifier);
  return rowset;
}

// The rows of a table, view or function, under the name by which they were read.
Rowset qualified(Context& context, Rowset rowset, const ast::ObjectName& name) {
  const bool is_stored = rowset && !context.is_variable(name.parts.back());
  rowset.qualify(name.parts.back().text,
                 is_stored ? context.definitions->resolve(name, catalog::kTable) : std::nullopt);
  return rowset;
}

// The properties that become the columns of an EXPLODE; none if the element itself is the column.
std::vector<std::string> parts_of(TypeRef element) {
  if (element->name == "System.Collections.Generic.KeyValuePair") return {"Key", "Value"};
  std::vector<std::string> parts = element->fields;
  for (size_t i = 0; element->name == "System.Tuple" && i < element->arguments.size(); ++i)
    parts.push_back("Item" + std::to_string(i + 1));
  return parts;
}

}  // namespace

Rowset QueryChecker::check(const ast::Query& query) {
  Rowset result = check_with_bare_nulls(query);
  bool is_typed = true;
  for (const NamedColumn& column : result.columns) {
    if (column.is_bare_null) is_typed = require_column_type(Type::of(Type::kNull), column.span);
  }
  return is_typed ? std::move(result) : Rowset{};
}

Rowset QueryChecker::check_with_bare_nulls(const ast::Query& query) {
  return std::visit([&](const auto& node) { return check_node(node, query.span); }, query.node);
}

bool QueryChecker::require_column_type(TypeRef type, Span span) {
  if (type->is_column_type()) return !type->is_error();
  Diagnostic& error = context_.report(span, kColumnType, type->spelling());
  if (type->kind == Type::kNull) {
    error.note("give the null a type, as in (string) null or (int?) null");
  } else if (type->has_array_layout() && type->arguments[0]->is_column_type()) {
    error.note("wrap it: new SQL.ARRAY<" + type->arguments[0]->spelling() + ">(...)");
  } else {
    error.note("convert it, as with ToString() or a cast");
  }
  return false;
}

bool QueryChecker::require_comparable(TypeRef type, Span span, std::string_view clause) {
  if (!type->is_scalar() && !type->is_error()) context_.report(span, kNotComparable, type->spelling(), clause);
  return type->is_scalar();
}

bool QueryChecker::require_unique_names(const Rowset& rowset) {
  std::unordered_set<std::string_view> seen;
  for (const NamedColumn& column : rowset.columns) {
    if (seen.insert(column.name).second) continue;
    context_.report(column.span, kDuplicateColumn, column.name).note("list the columns, and rename one with AS");
    return false;
  }
  return true;
}

Rowset QueryChecker::gated(Rowset rowset) {
  if (rowset && context_.guard) rowset.node = plan_.filter(rowset.node, {context_.guard});
  return rowset;
}

ExprList QueryChecker::read_all(const Rowset& rowset) {
  ExprList values;
  for (const NamedColumn& column : rowset.columns)
    values.push_back(ExpressionChecker(context_).read_column(column, column.span));
  return values;
}

ExprPtr QueryChecker::storable(const ExprPtr& value) {
  return value->type->kind == Type::kNull ? make_default(Type::of(Type::kString), value->span) : value;
}

Rowset QueryChecker::replaced(Rowset rowset, size_t first, const ExprList& values) {
  plan::Columns ids;
  ExprList stored = values;
  for (ExprPtr& value : stored) value = storable(value);
  rowset.node = plan_.extend(rowset.node, stored, ids);
  rowset.columns.resize(first + values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    NamedColumn& column = rowset.columns[first + i];
    column.id = ids[i];
    column.never_null = values[i]->never_null;
    column.is_bare_null = stored[i] != values[i];
    if (plan_.columns[column.id].name.empty()) plan_.columns[column.id].name = column.name;
  }
  return rowset;
}

Rowset QueryChecker::with_fresh_ids(Rowset rowset) {
  plan::Project renaming{read_all(rowset)};
  for (NamedColumn& column : rowset.columns) column.id = plan_.add_column(column.name, plan_.type_of(column.id));
  rowset.node = plan_.add(std::move(renaming), {rowset.node}, rowset.ids(), rowset.node->span);
  return rowset;
}

Rowset QueryChecker::check_node(const ast::Reference& node, Span span) {
  const std::string& name = node.name.parts[0].text;
  const Scope& scope = context_.scope;
  const bool is_variable = node.name.parts.size() == 1 && context_.is_variable(node.name.parts[0]);
  if (!is_variable && node.name.parts.size() == 1 && scope.rowsets.contains("@" + name) &&
      !context_.definitions->find({scope.database, scope.schema, name})) {
    context_.report(span, kUnknownRowset, name).fix_it("@" + name).note("a rowset variable is written with its '@'");
    return {};
  }
  if (!is_variable || scope.bound.contains(name))
    return qualified(context_, Routines(context_).read(node.name), node.name);
  if (const auto found = scope.rowsets.find(name); found != scope.rowsets.end())
    return gated(qualified(found->second, name));
  context_.report(span, scope.scalars.contains(name) ? kScalarAsRowset : kUnknownRowset, name)
      .suggest(name, keys_of(scope.rowsets));
  return {};
}

Rowset QueryChecker::check_node(const ast::FunctionCall& node, Span) {
  return qualified(context_, Routines(context_).call_function(node, 1)[0], node.name);
}

Rowset QueryChecker::check_node(const ast::External& node, Span span) { return Federation(context_).read(node, span); }

Rowset QueryChecker::check_node(const ast::Aliased& node, Span) {
  return qualified(check(*node.input), node.alias.text);
}

Rowset QueryChecker::check_node(const ast::Values& node, Span span) {
  return apply(gated({plan_.add(plan::SingleRow{}, {}, {}, span), {}}), node, false, span);
}

Rowset QueryChecker::values(std::vector<ExprList> columns, Span span) {
  ExprList arrays;
  for (ExprList& cells : columns) {
    TypeRef type = Type::collection(Type::kArray, cells[0]->type);
    arrays.push_back(make(Op::kNewArray, type, span, std::move(cells)));
  }
  return explode(gated({plan_.add(plan::SingleRow{}, {}, {}, span), {}}), arrays, false, span);
}

Rowset QueryChecker::check_node(const ast::Join& node, Span span) {
  const Rowset left = check(*node.left);
  return join(node.kind, left, check(*node.right), node.condition.get(), span);
}

Rowset QueryChecker::join(ast::Join::Kind kind, Rowset left, Rowset right, const ast::Expression* condition,
                          Span span) {
  using Kind = ast::Join::Kind;
  if (!left || !right) return {};
  // Columns that can still be told apart by name need no aliases.
  for (const NamedColumn& column : right.columns) {
    const auto is_twin = [&](const NamedColumn& other) {
      return other.name == column.name && other.qualifier == column.qualifier &&
             !(other.source && column.source && *other.source != *column.source);
    };
    if (column.qualifier.empty() || std::ranges::none_of(left.columns, is_twin)) continue;
    context_.report(span, kDuplicateAlias, column.qualifier).note("give each side its own name with AS");
    return {};
  }
  const std::unordered_set<ColumnId> taken(left.node->columns.begin(), left.node->columns.end());
  if (std::ranges::any_of(right.node->columns, [&](ColumnId id) { return taken.contains(id); }))
    right = with_fresh_ids(right);

  plan::Join join{.kind = kind};
  if (condition) {
    std::vector<NamedColumn> both = left.columns;
    both.append_range(right.columns);
    join.conditions = {ExpressionChecker(context_, both).check(*condition, Type::of(Type::kBool))};
    if (failed(join.conditions[0])) return {};
  }
  // A side that may be missing brings nullable copies of its columns, since the join fills it with default values.
  const auto optional_side = [&](Rowset& side) {
    ExprList values = read_all(side);
    for (ExprPtr& value : values) value = make_nullable(value);
    side = replaced(side, 0, values);
    for (NamedColumn& column : side.columns) column.never_null = false;
  };
  if (kind == Kind::kRightOuter || kind == Kind::kFullOuter) optional_side(left);
  if (kind == Kind::kLeftOuter || kind == Kind::kFullOuter) optional_side(right);

  Rowset result = kind >= Kind::kRightSemi ? right : left;
  if (kind <= Kind::kFullOuter) result.columns.append_range(right.columns);
  result.node = plan_.add(std::move(join), {left.node, right.node}, plan::unique(result.ids()), span);
  return result;
}

Rowset QueryChecker::check_node(const ast::Apply& node, Span span) {
  const Rowset input = check(*node.input);
  if (!input) return input;
  return std::visit([&](const auto& applied) { return apply(input, applied, node.outer, span); }, node.applied);
}

Rowset QueryChecker::explode(Rowset input, const ExprList& arrays, bool outer, Span span) {
  plan::Explode node{arrays, {}, outer};
  for (const ExprPtr& array : arrays) {
    TypeRef element = array->type->arguments[0];
    node.elements.push_back(plan_.add_column("", outer ? element->or_null() : element));
    input.columns.push_back({"", "", node.elements.back(), span});
  }
  plan::Columns columns = plan::concat(input.node->columns, node.elements);
  input.node = plan_.add(std::move(node), {input.node}, std::move(columns), span);
  return input;
}

bool QueryChecker::name_columns(Rowset& rowset, size_t first, const ast::Name& alias,
                                const std::vector<ast::ColumnDefinition>& names) {
  if (rowset.columns.size() - first != names.size()) {
    context_.report(alias.span, kColumnCount, rowset.columns.size() - first, names.size());
    return false;
  }
  Rowset own;
  for (size_t i = 0; i < names.size(); ++i) {
    NamedColumn& column = rowset.columns[first + i];
    column = {alias.text, names[i].name.text, column.id, names[i].name.span};
    own.columns.push_back(column);
    plan_.columns[column.id].name = column.name;
    TypeRef type = plan_.type_of(column.id);
    if (!require_column_type(type, column.span)) return false;
    TypeRef declared = names[i].type ? ExpressionChecker(context_).type_of(*names[i].type) : type;
    if (declared->core() == type->core()) continue;
    if (!declared->is_error()) context_.report(names[i].type->span, kDeclaredType, column.name, type->spelling());
    return false;
  }
  return require_unique_names(own);
}

Rowset QueryChecker::apply(const Rowset& input, const ast::Explode& node, bool outer, Span span) {
  ExpressionChecker checker(context_, input.columns);
  Conversions& conversions = checker.conversions();
  ExprPtr items = checker.check(*node.items);
  TypeRef element = conversions.element_type(items->type);
  if (element == nullptr) {
    if (!failed(items)) context_.report(node.items->span, kNotExplodable, items->type->spelling());
    return {};
  }
  const auto unless_null = [&](const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use) {
    return conversions.with_value(value, [&](const ExprPtr& held) {
      const ExprPtr result = use(held);
      return make_conditional(make_test(Op::kIsNull, {held}), make_default(result->type, span), result);
    });
  };
  if (!items->type->has_array_layout()) {
    items = unless_null(items, [&](const ExprPtr& held) {
      return conversions.implicit(held, Type::collection(Type::kSequence, element));
    });
  }
  Rowset result = explode(input, {items}, outer, span);
  const size_t first = input.columns.size();
  if (const std::vector<std::string> parts = parts_of(element); !parts.empty()) {
    const ExprPtr item = plan_.read(result.columns.back().id, span);
    const auto read_part = [&](const std::string& part) {
      if (!outer) return checker.property(item, part, span);
      return unless_null(item, [&](const ExprPtr& held) { return make_nullable(checker.property(held, part, span)); });
    };
    // The element is no column type, so its parts are taken here, before any filter or join can come between.
    ExprList values;
    for (const std::string& part : parts) values.push_back(read_part(part));
    result = replaced(result, first, values);
    result.node = plan_.narrow(result.node, result.ids());
  }
  return name_columns(result, first, node.alias, node.columns) ? result : Rowset{};
}

Rowset QueryChecker::apply(const Rowset& input, const ast::Values& node, bool, Span span) {
  ExpressionChecker checker(context_, input.columns);
  std::vector<ExprList> cells(node.columns.size());
  for (const std::vector<ast::ExpressionPtr>& row : node.rows) {
    if (row.size() != cells.size()) {
      context_.report(row.empty() ? span : row[0]->span, kColumnCount, row.size(), cells.size());
      return {};
    }
    for (size_t i = 0; i < row.size(); ++i) cells[i].push_back(checker.check(*row[i]));
  }
  ExprList arrays;
  for (size_t i = 0; i < cells.size(); ++i) {
    const ast::ColumnDefinition& column = node.columns[i];
    TypeRef type = column.type ? checker.type_of(*column.type) : checker.conversions().common_type(cells[i]);
    if (type == nullptr) {
      context_.report(column.name.span, kValuesTypes, column.name.text).note("cast them, as in (int?) null");
    }
    if (type == nullptr || type->is_error()) return {};
    for (ExprPtr& cell : cells[i]) cell = checker.conversions().implicit(cell, type);
    arrays.push_back(make(Op::kNewArray, Type::collection(Type::kArray, type), span, std::move(cells[i])));
  }
  Rowset result = explode(input, arrays, false, span);
  return name_columns(result, input.columns.size(), node.alias, node.columns) ? result : Rowset{};
}

}  // namespace usql::check

// EXTRACT and OUTPUT: their columns, and the placeholders in their paths.
#include <algorithm>

#include "frontend/check/formats.h"
#include "frontend/check/routines.h"
#include "frontend/check/user_operators.h"
#include "runtime/io/path_pattern.h"

namespace usql::check {
namespace {

constexpr std::string_view kStreams = "Internal.Streams";

constexpr Message kBadPath{"bad-path", "{}"};
constexpr Message kUnknownPlaceholder{"unknown-placeholder", "the path has {{{0}}}, but there is no column '{0}'"};
constexpr Message kPlaceholderType{"placeholder-type", "column '{}' is '{}', and this placeholder needs {}"};
constexpr Message kOldPlaceholder{"old-placeholder", "{{{0}:{1}}} is a withdrawn spelling of {{{0}{2}}}",
                                  Severity::kWarning};
constexpr Message kMixedPaths{"mixed-paths", "every path of an EXTRACT must name the same columns"};
constexpr Message kNoFields{"no-fields", "at least one column must be in the file itself, and not in its path"};
constexpr Message kTextColumn{"text-column", "a {}file cannot hold column '{}', of type '{}'"};
constexpr Message kComputedColumn{"computed-column",
                                  "a computed column is FILE.URI(), FILE.LENGTH(), FILE.CREATED() or FILE.MODIFIED()"};
constexpr Message kSortedBy{"sorted-by", "SORTED BY needs a user-defined extractor"};
constexpr Message kSameOutput{"same-output", "another OUTPUT already writes \"{}\""};

// A path as the job evaluates it, and the columns that it names as built.
struct Path {
  ExprPtr value;
  std::set<std::string> columns;
};

void check_placeholder(Context& context, const rt::Placeholder& placeholder, const Rowset& rowset, Span span) {
  const NamedColumn* column = rowset.find(placeholder.name);
  if (!column) {
    context.report(span, kUnknownPlaceholder, placeholder.name)
        .suggest(placeholder.name, names_of(rowset.columns))
        .replacement.clear();
    return;
  }
  TypeRef type = context.plan.type_of(column->id);
  const bool fits = placeholder.is_date_part() ? type->core()->kind == Type::kDateTime
                                               : type->core()->is_integer() || type->kind == Type::kString;
  if (!fits && !type->is_error()) {
    context.report(span, kPlaceholderType, column->name, type->spelling(),
                   placeholder.is_date_part() ? "a DateTime"
                                              : "a string or an integer; a date's parts are written as {name:yyyy}");
  }
  const std::string& format = placeholder.format;
  if (format == "*" || format.starts_with('h')) {
    context.report(span, kOldPlaceholder, placeholder.name, format,
                   format == "*" ? "" : ":" + std::string(format.size(), 'H'));
  }
}

Path check_path(Context& context, const ast::Expression& expression, const Rowset& rowset) {
  Path path{ExpressionChecker(context).check(expression, Type::of(Type::kString)), {}};
  if (!context.require_start_up_value(path.value, "a path")) return path;
  // A parameter's default need not give a path at all; the job then checks the one that it is given.
  const bool is_constant = plan::binding_of(context.plan, *path.value) == plan::Binding::kCompile;
  const ExprPtr text = is_constant ? context.evaluate(path.value, "a path")
                                   : plan::evaluate(context.environment, context.plan, path.value).value;
  if (!text) return path;
  if (is_constant) path.value = text;
  try {
    for (const rt::Placeholder& placeholder : rt::placeholders(text->constant.text.value_or(""))) {
      if (placeholder.is_wildcard()) continue;
      check_placeholder(context, placeholder, rowset, expression.span);
      path.columns.insert(placeholder.name);
    }
  } catch (const std::runtime_error& error) {
    context.report(expression.span, kBadPath, error.what());
  }
  return path;
}

std::optional<rt::FileColumnKind> computed_kind(const ast::Expression& expression) {
  constexpr std::string_view kNames[] = {"URI", "LENGTH", "CREATED", "MODIFIED"};
  const auto* call = std::get_if<ast::Call>(&expression.node);
  const auto* access = call && call->arguments.empty() ? std::get_if<ast::MemberAccess>(&call->callee->node) : nullptr;
  const auto* root = access ? std::get_if<ast::Identifier>(&access->object->node) : nullptr;
  const auto* found =
      root && root->name.text == "FILE" ? std::ranges::find(kNames, access->name.text) : std::end(kNames);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<rt::FileColumnKind>(1 + (found - kNames));
}

void check_fields(Context& context, const Rowset& rowset, const plan::Columns& fields, bool is_text, Span span) {
  if (fields.empty()) context.report(span, kNoFields);
  for (const NamedColumn& column : rowset.columns) {
    TypeRef type = context.plan.type_of(column.id);
    if (type->is_scalar() || type->is_error() || (!is_text && type->is_column_type() && !type->holds_struct()))
      continue;
    Diagnostic& error = context.report(column.span, kTextColumn, is_text ? "text " : "", column.name, type->spelling());
    if (type->holds_struct()) {
      error.note("select its fields as columns");
    } else if (type->is_column_type()) {
      error.note("use a string there, with Split or String.Join; or EXPLODE it into rows");
    }
  }
}

}  // namespace

Rowset QueryChecker::check_node(const ast::Extract& node, Span span) {
  const size_t reported = context_.diagnostics.count();
  Rowset result;
  plan::Scan scan;
  for (const ast::Extract::Column& column : node.columns) {
    if (column.table_type) {
      const std::optional<TypedColumns> listed = Routines(context_).table_type(*column.table_type);
      if (!listed) return {};
      for (const auto& [name, type] : *listed)
        result.columns.push_back({"", name, plan_.add_column(name, type), column.table_type->span});
      continue;
    }
    const std::optional<rt::FileColumnKind> kind = column.value ? computed_kind(*column.value) : std::nullopt;
    TypeRef type = column.type                           ? ExpressionChecker(context_).type_of(*column.type)
                   : !kind                               ? context_.fail(column.name.span, kComputedColumn)->type
                   : kind == rt::FileColumnKind::kUri    ? Type::of(Type::kString)
                   : kind == rt::FileColumnKind::kLength ? Type::of(Type::kLong)->or_null()
                                                         : Type::of(Type::kDateTime)->or_null();
    result.columns.push_back({"", column.name.text, plan_.add_column(column.name.text, type), column.name.span});
    if (kind) scan.file_columns.push_back({result.columns.back().id, *kind});
  }
  if (!require_unique_names(result)) return {};

  std::optional<std::set<std::string>> virtuals;
  for (const ast::ExpressionPtr& expression : node.paths) {
    const Path path = check_path(context_, *expression, result);
    if (virtuals && path.columns != *virtuals) context_.report(expression->span, kMixedPaths);
    virtuals = path.columns;
    scan.paths.push_back(path.value);
  }
  for (const NamedColumn& column : result.columns) {
    if (std::ranges::contains(scan.file_columns, column.id, &plan::Scan::FileColumn::id)) continue;
    if (virtuals->contains(column.name)) {
      scan.file_columns.push_back({column.id, rt::FileColumnKind::kVirtual});
    } else {
      scan.fields.push_back(column.id);
    }
  }
  if (UserOperator::is_user_object(context_, *node.extractor.object)) {
    for (const ast::SortKey& key : node.extractor.sorted_by)
      ExpressionChecker(context_, result.columns).check(*key.value);
    return context_.diagnostics.has_errors(reported) ? Rowset{} : extract_by_user(node, std::move(scan), result, span);
  }
  const std::optional<Format> format = check_format(context_, *node.extractor.object, Direction::kRead);
  check_fields(context_, result, scan.fields, format && !format->object, span);
  if (format && !node.extractor.sorted_by.empty()) context_.report(node.extractor.sorted_by[0].value->span, kSortedBy);
  // Even after an error the columns are known, so later statements can still be checked.
  if (!context_.diagnostics.has_errors(reported)) {
    scan.format = format->text;
    scan.extractor = format->object;
    scan.takes_tests = scan.extractor && scan.extractor->op == Op::kCall &&
                       scan.extractor->callee.member->name == "Parquet" && !scan.extractor->callee.member->is_user_code;
  }
  result.node = plan_.add(std::move(scan), {}, result.ids(), span);
  return gated(result);
}

// The scan gives a handle for each file, from which the operator makes the rows.
Rowset QueryChecker::extract_by_user(const ast::Extract& node, plan::Scan scan, const Rowset& result, Span span) {
  Rowset files;
  std::vector<NamedColumn> produced;
  for (const NamedColumn& column : result.columns) {
    (std::ranges::contains(scan.fields, column.id) ? produced : files.columns).push_back(column);
  }
  UserOperator extractor(*this, UserOperator::Kind::kExtract, *node.extractor.object);
  if (!extractor.resolve({}, produced)) return {};
  const std::vector<NamedColumn> carried = files.columns;
  scan.fields = {plan_.add_column("file", Type::of(Type::kLong))};
  scan.extractor =
      ExpressionChecker(context_).call_static(kStreams, "Inputs", {make_bool(extractor.is_splittable(), span)}, span);
  files.columns.push_back({"", "", scan.fields[0], span});
  files.node = plan_.add(std::move(scan), {}, files.ids(), span);
  const Rowset ran = extractor.on_rows(gated(files), carried, produced, false);
  if (!ran) return ran;
  Rowset arranged{ran.node, {}};
  for (const NamedColumn& column : result.columns) arranged.columns.push_back(*ran.find(column.name));
  return arranged;
}

// The operator turns the rows of each file into pieces of bytes, which become the output's one field.
bool QueryChecker::encode_by_user(const ast::Output& node, plan::Output& output, Rowset& rows, Span span) {
  UserOperator::Side side{{rows.node, {}}};
  std::ranges::copy_if(rows.columns, std::back_inserter(side.rows.columns),
                       [&](const NamedColumn& column) { return std::ranges::contains(output.fields, column.id); });
  for (const ColumnId column : output.path_columns) side.keys.push_back(plan_.read(column, span));
  UserOperator outputter(*this, UserOperator::Kind::kOutput, *node.outputter);
  if (!outputter.resolve({side.rows}, {})) return false;
  std::vector<UserOperator::Side> sides{side};
  // A file with a fixed path is opened and closed even where there are no rows.
  if (side.keys.empty()) sides.push_back({{plan_.add(plan::SingleRow{}, {}, {}, span), {}}});
  TypeRef bytes = Type::collection(Type::kArray, Type::of(Type::kByte));
  rows = outputter.on_groups(sides, {{"", "bytes", plan_.add_column("bytes", bytes), span}});
  if (!rows) return false;
  output.names.erase(output.names.begin(), output.names.begin() + std::ssize(output.fields));
  output.names.insert(output.names.begin(), "bytes");
  output.path_columns = rows.ids();
  output.fields = {output.path_columns.back()};
  output.path_columns.pop_back();
  output.outputter = ExpressionChecker(context_).call_static(kStreams, "Bytes", {}, span);
  return true;
}

void QueryChecker::output(const ast::Output& node, Span span) {
  Rowset rows = check(*node.query);
  const bool is_by_user = UserOperator::is_user_object(context_, *node.outputter);
  const std::optional<Format> format =
      is_by_user ? Format{} : check_format(context_, *node.outputter, Direction::kWrite);
  if (node.order) rows = ordered(rows, *node.order);
  if (!rows || !format) return;
  const Path path = check_path(context_, *node.path, rows);
  plan::Output output{
      .path = path.value, .format = format->text, .outputter = format->object, .enabled = context_.guard};
  for (const bool in_path : {false, true}) {
    for (const NamedColumn& column : rows.columns) {
      if (path.columns.contains(column.name) != in_path) continue;
      (in_path ? output.path_columns : output.fields).push_back(column.id);
      output.names.push_back(column.name);
    }
  }
  if (is_by_user && !encode_by_user(node, output, rows, span)) return;
  if (!is_by_user) check_fields(context_, rows, output.fields, !format->object, span);
  for (const plan::Node* earlier : plan_.outputs) {
    const plan::Output& other = *earlier->as<plan::Output>();
    if (other.enabled == output.enabled && path.value->constant.text && other.path->constant == path.value->constant) {
      context_.report(node.path->span, kSameOutput, *path.value->constant.text).note(earlier->span, "it is here");
    }
  }
  plan_.outputs.push_back(plan_.add(std::move(output), {rows.node}, {}, span));
}

}  // namespace usql::check

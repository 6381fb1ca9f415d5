#include "frontend/check/table_schema.h"

#include <algorithm>

#include "frontend/check/expressions.h"
#include "runtime/formats/parquet/shape.h"

namespace usql::check {
namespace {

constexpr int64_t kMostBuckets = 2500;

constexpr Message kStoredType{"column-type", "a stored column cannot have type '{}'"};
constexpr Message kSameColumn{"duplicate-column", "there is already a column '{}'"};
constexpr Message kReservedColumn{"bad-name", "a stored column's name cannot start with '$' or end with '$exact'"};
constexpr Message kUnknownColumn{"unknown-column", "the table has no column '{}'"};
constexpr Message kKeyType{"not-comparable", "column '{}' is '{}', which cannot be a key of {}"};
constexpr Message kSameKey{"duplicate-column", "column '{}' is listed twice"};
constexpr Message kBucketCount{"bucket-count", "INTO needs a number from 1 to 2500"};

std::string key_list(const std::vector<TableSchema::Key>& keys) {
  std::string text;
  for (const auto& [column, descending] : keys)
    text += (text.empty() ? "" : ", ") + bracketed(column) + (descending ? " DESC" : "");
  return " (" + text + ")";
}

}  // namespace

bool add_column(Context& context, TypedColumns& columns, TypedColumn column, Span span) {
  if (column.type->is_error()) return false;
  if (!column.type->is_column_type() || column.type->holds_struct()) {
    context.report(span, kStoredType, column.type->spelling());
  } else if (column.name.starts_with('$') || column.name.ends_with(rt::parquet::kExactSuffix)) {
    context.report(span, kReservedColumn);
  } else if (std::ranges::contains(columns, column.name, &TypedColumn::name)) {
    context.report(span, kSameColumn, column.name);
  } else {
    columns.push_back(std::move(column));
    return true;
  }
  return false;
}

std::optional<TypedColumns> check_columns(Context& context, const std::vector<ast::ColumnDefinition>& written) {
  TypedColumns columns;
  for (const auto& [name, type] : written) {
    if (type) add_column(context, columns, {name.text, ExpressionChecker(context).type_of(*type)}, name.span);
  }
  return columns.size() == written.size() ? std::optional(columns) : std::nullopt;
}

std::string bracketed(std::string_view name) {
  const std::string text = catalog::quoted_name(name);
  return text.starts_with('[') ? text : "[" + text + "]";
}

std::string text_of(const TypedColumns& columns) {
  std::string text;
  for (const auto& [name, type] : columns)
    text += fmt::format("{}    {} {}", text.empty() ? "" : ",\n", bracketed(name), type->spelling());
  return text;
}

std::vector<catalog::Part> parts_of(const TypedColumns& columns) {
  std::vector<catalog::Part> parts;
  for (const auto& [name, type] : columns) parts.push_back({"column", name, type->spelling()});
  return parts;
}

std::optional<size_t> find_column(Context& context, const TableSchema& schema, const ast::Name& name) {
  const std::optional<size_t> position = schema.position_of(name.text);
  if (position) return position;
  std::vector<std::string> names;
  for (const TypedColumn& column : schema.columns) names.push_back(column.name);
  context.report(name.span, kUnknownColumn, name.text).suggest(name.text, names);
  return std::nullopt;
}

bool TableSchema::add_layout(Context& context, const ast::TableLayout& layout) {
  const size_t reported = context.diagnostics.count();
  const auto add_key = [&](std::vector<Key>& keys, const ast::SortColumn& key, std::string_view what, auto suits) {
    const std::optional<size_t> position = find_column(context, *this, key.name);
    if (position && !suits(columns[*position].type))
      context.report(key.name.span, kKeyType, key.name.text, columns[*position].type->spelling(), what);
    if (std::ranges::contains(keys, key.name.text, &Key::column))
      context.report(key.name.span, kSameKey, key.name.text);
    keys.push_back({key.name.text, key.descending});
  };
  const auto is_scalar = [](TypeRef type) { return type->is_scalar(); };
  if (layout.index) {
    index = layout.index->name.text;
    for (const ast::SortColumn& key : layout.index->columns) add_key(index_keys, key, "an index", is_scalar);
  }
  for (const ast::Name& name : layout.partition_columns)
    add_key(partition_keys, {name}, "a partition", [](TypeRef type) { return type->is_scalar() && !type->is_bytes(); });
  if (layout.distribution) {
    constexpr const char* kSchemes[] = {"HASH", "RANGE", "DIRECT HASH", "ROUND ROBIN"};
    distribution = kSchemes[static_cast<size_t>(layout.distribution->kind)];
    distribution_keys.clear();
    const bool is_direct = layout.distribution->kind == ast::Distribution::Kind::kDirectHash;
    for (const ast::SortColumn& key : layout.distribution->columns)
      add_key(distribution_keys, key, distribution,
              [&](TypeRef type) { return is_direct ? type->core()->is_integer() : type->is_scalar(); });
    if (const ast::ExpressionPtr& written = layout.distribution->buckets) {
      const ExprPtr value =
          context.evaluate(ExpressionChecker(context).check(*written, Type::of(Type::kLong)), "a number of buckets");
      const int64_t count = value ? integer_value(*value).value_or(0) : 1;
      if (count < 1 || count > kMostBuckets) context.report(written->span, kBucketCount);
      bucket_count = std::to_string(count);
    }
  }
  return !context.diagnostics.has_errors(reported);
}

std::optional<size_t> TableSchema::position_of(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &TypedColumn::name);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

std::vector<size_t> TableSchema::partition_positions() const {
  std::vector<size_t> positions;
  for (const Key& key : partition_keys) positions.push_back(position_of(key.column).value_or(0));
  return positions;
}

bool TableSchema::is_key(std::string_view column) const {
  return std::ranges::any_of(std::array{&index_keys, &partition_keys, &distribution_keys},
                             [&](const auto* keys) { return std::ranges::contains(*keys, column, &Key::column); });
}

std::string TableSchema::definition(std::string_view table) const {
  std::string text = fmt::format("CREATE TABLE {} (\n{}", bracketed(table), text_of(columns));
  if (!index.empty()) text += ",\n    INDEX " + bracketed(index) + " CLUSTERED" + key_list(index_keys);
  text += "\n)";
  if (!partition_keys.empty()) text += "\nPARTITIONED BY" + key_list(partition_keys);
  if (!distribution.empty())
    text += "\nDISTRIBUTED BY " + distribution + (distribution_keys.empty() ? "" : key_list(distribution_keys));
  return text + (bucket_count.empty() ? "" : " INTO " + bucket_count) + ";";
}

std::vector<catalog::Part> TableSchema::parts() const {
  std::vector<catalog::Part> all = parts_of(columns);
  if (!index.empty()) all.push_back({"index", index});
  if (!distribution.empty()) all.push_back({"distribution", distribution, bucket_count});
  for (const auto& [role, keys] : {std::pair{"index key", &index_keys},
                                   {"partition key", &partition_keys},
                                   {"distribution key", &distribution_keys}}) {
    for (const Key& key : *keys) all.push_back({role, key.column, key.descending ? "DESC" : "ASC"});
  }
  return all;
}

}  // namespace usql::check

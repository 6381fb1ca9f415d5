// The definition of a table: from its syntax, and to the text and the parts that the catalog stores.
#pragma once

#include "frontend/check/definitions.h"

namespace usql::check {

struct TypedColumn {
  std::string name;
  TypeRef type;
};
using TypedColumns = std::vector<TypedColumn>;

// Appends one that can be stored and whose name is new; else reports why not.
bool add_column(Context& context, TypedColumns& columns, TypedColumn column, Span span);
std::optional<TypedColumns> check_columns(Context& context, const std::vector<ast::ColumnDefinition>& written);

// Stored text brackets every name, so that no later keyword can change its meaning.
std::string bracketed(std::string_view name);
// One to a line.
std::string text_of(const TypedColumns& columns);
std::vector<catalog::Part> parts_of(const TypedColumns& columns);

struct TableSchema {
  struct Key {
    std::string column;
    bool descending = false;
  };

  TypedColumns columns;
  std::string index;  // Empty until the table has one.
  std::vector<Key> index_keys;
  std::vector<Key> partition_keys;
  std::string distribution;
  std::vector<Key> distribution_keys;
  std::string bucket_count;

  // Returns whether there was no error.
  bool add_layout(Context& context, const ast::TableLayout& layout);

  std::optional<size_t> position_of(std::string_view column) const;
  std::vector<size_t> partition_positions() const;
  bool is_key(std::string_view column) const;

  std::string definition(std::string_view table) const;
  std::vector<catalog::Part> parts() const;
};

// Reports a name that the table lacks.
std::optional<size_t> find_column(Context& context, const TableSchema& schema, const ast::Name& name);

}  // namespace usql::check

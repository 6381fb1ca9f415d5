// What every part of the type checker shares.
#pragma once

#include <map>

#include "frontend/check/check.h"

namespace usql::check {

// A column as a query can name it.
struct NamedColumn {
  std::string qualifier;
  std::string name;
  ColumnId id;
  Span span;
  bool never_null = false;
  bool needs_qualifier = false;  // An alias of the same name hides it.
  // A null with no type yet. The plan has a string in its place.
  bool is_bare_null = false;
  // Where the qualifier is a name of the catalog and no alias.
  std::shared_ptr<const catalog::Name> source;

  // By its qualifier, before which its source's schema, database and account may stand.
  bool is_qualified_by(std::span<const ast::Name> written) const;
};

// The value of a query. After an error it has no node, and what is built on it is not checked.
struct Rowset {
  plan::Node* node = nullptr;
  std::vector<NamedColumn> columns;

  explicit operator bool() const { return node != nullptr; }
  void qualify(const std::string& qualifier, const std::optional<catalog::Name>& source = {});
  plan::Columns ids() const;
  const NamedColumn* find(std::string_view name) const;
};

// What a dotted name stands for.
struct Meaning {
  enum Kind : uint8_t {
    kValue,
    kType,
    kNamespace,
    kMethods,  // `name` on `type`, and on `value` unless the call is static.
    kUnknown,  // A dotted name whose first part is not declared.
  };
  Kind kind = kValue;
  ExprPtr value;
  TypeRef type = nullptr;
  std::string name;
  std::vector<TypeRef> type_arguments;
  Span span;
};

struct BoundObject;

// The names that statements declare.
struct Scope {
  // As a script or a stored body starts.
  static Scope starting_in(std::string database, std::string schema);

  std::string database;
  std::string schema;
  std::vector<std::string> usings;
  std::map<std::string, Meaning> aliases;
  std::map<std::string, ExprPtr> scalars;  // What a package exports is named as in "alias.@name".
  std::map<std::string, Rowset> rowsets;
  std::map<std::string, std::shared_ptr<const BoundObject>> bound;
  // Those from around a script-bound body, which may declare them anew.
  std::set<std::string> inherited;
};

// A function, procedure, view or type of DECLARE, and the names that it sees.
struct BoundObject {
  const ast::CatalogStatement* statement;
  Scope scope;
};

// How one attempt at checking treats an IF on a value that only the job will know: it compiles all the branches, unless
// an earlier attempt has found that this IF must be decided by the values as built.
struct Branching {
  std::set<const ast::If*> decided;
  // Of those that this attempt left open: all; those that lost a name at their END; and those inside which something
  // went wrong.
  std::set<const ast::If*> open;
  std::set<const ast::If*> lossy;
  std::set<const ast::If*> troubled;
  size_t clashes = 0;  // Counts the reasons why the open branches cannot share one job.
};

struct Context {
  Diagnostics& diagnostics;
  const Library& library;
  plan::Environment& environment;
  plan::Plan& plan;
  const Host& host;
  Branching branching;
  class Definitions* definitions = nullptr;
  class Tables* tables = nullptr;
  Scope scope;
  // True at job start where the enclosing IF branches are taken; null outside any.
  ExprPtr guard;
  bool empty_string_is_null = false;
  uint32_t last_id = 0;
  // Of bodies that are being inlined, and of all so far.
  uint32_t call_depth = 0;
  uint32_t call_count = 0;
  ExprPtr job_info;
  std::map<std::string, std::string> assemblies;  // The definitions of those that are referenced.

  // For locals and labels.
  uint32_t new_id() { return ++last_id; }

  template <class... Arguments>
  Diagnostic& report(Span span, const Message& message, const Arguments&... arguments) {
    return diagnostics.report(span, message, arguments...);
  }
  template <class... Arguments>
  ExprPtr fail(Span span, const Message& message, const Arguments&... arguments) {
    report(span, message, arguments...);
    return make_error(span);
  }

  // A name in brackets is none, whatever it starts with.
  bool is_variable(const ast::Name& name) const { return diagnostics.sources().text(name.span).starts_with('@'); }
  void clash_if(bool clashes) { branching.clashes += clashes ? 1 : 0; }
  // Whether a statement may declare this name; reports why, if not.
  bool claim(const ast::Name& name);
  // A variable that is computed at job start, if the enclosing IF branches are taken.
  ExprPtr add_variable(std::string name, const ExprPtr& value);
  ExprPtr add_parameter(const std::string& name, const ExprPtr& value, std::string default_text);

  // Whether `value` is known when the job starts; reports that `what` must be, if not.
  bool require_start_up_value(const ExprPtr& value, std::string_view what);
  // The value that it has as built, or null after an error.
  ExprPtr evaluate(const ExprPtr& value, std::string_view what);
  // Likewise, for a value that shapes generated code and so may not depend on a parameter.
  ExprPtr evaluate_constant(const ExprPtr& value, std::string_view what);
};

inline bool failed(const ExprPtr& expression) { return expression->type->is_error(); }

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

std::vector<std::string> names_of(std::span<const NamedColumn> columns);
// The parts of an object's name that the parser took for an expression; none if it cannot be one.
std::vector<ast::Name> object_name_in(const ast::Expression& expression);

}  // namespace usql::check

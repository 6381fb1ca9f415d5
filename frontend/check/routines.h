// Uses of views, functions, procedures, packages and table types, whether stored or script-bound. Bodies are inlined.
#pragma once

#include "frontend/check/queries.h"
#include "frontend/check/table_schema.h"

namespace usql::check {

class Routines {
 public:
  explicit Routines(Context& context) : context_(context) {}

  // A view or a table.
  Rowset read(const ast::ObjectName& name);
  // Gives `result_count` rowsets, also after an error.
  std::vector<Rowset> call_function(const ast::FunctionCall& call, size_t result_count);
  void call_procedure(const ast::FunctionCall& call);
  // The variables that it exports.
  std::map<std::string, ExprPtr> import_package(const ast::FunctionCall& call);
  std::optional<TypedColumns> table_type(const ast::ObjectName& name);

 private:
  class Inside;

  template <class Node>
  std::pair<const Node*, Scope> find(const ast::ObjectName& name, ast::ObjectKind kind);
  // Checks the body, and calls `leave` while its names are still in scope.
  void call(const ast::FunctionCall& call, ast::ObjectKind kind,
            const std::function<void(const ast::CreateRoutine&, const std::set<std::string>& exports)>& leave);
  bool bind(const ast::RoutineVariable& parameter, const ast::Argument* argument, Scope& caller, Span call);
  TypeRef scalar_type(const ast::RoutineVariable& variable);
  Rowset fitted(const Rowset& rows, const ast::RoutineVariable& variable, Span span);

  Context& context_;
};

}  // namespace usql::check

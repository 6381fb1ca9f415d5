#include "frontend/check/routines.h"

#include <algorithm>

#include "frontend/check/federated.h"
#include "frontend/check/statements.h"
#include "frontend/check/tables.h"

namespace usql::check {
namespace {

using Kind = ast::ObjectKind;

constexpr uint32_t kDeepestCall = 50;
constexpr uint32_t kMostCalls = 5000;

constexpr Message kTooDeep{"call-depth",
                           "calls are nested more than 50 deep here; a recursion needs an IF that ends it"};
constexpr Message kTooManyCalls{"call-count",
                                "the script makes more than 5,000 calls of views, functions, procedures and packages"};
constexpr Message kNotBound{"unknown-object", "'{}' is not declared as a {}"};
constexpr Message kTooManyArguments{"argument-count", "'{}' takes {} argument(s), and {} are given"};
constexpr Message kNoDefault{"argument-count", "parameter '{}' has no default, so it needs an argument"};
constexpr Message kNamedArgument{"named-argument", "arguments are matched by position here, and have no names"};
constexpr Message kNeedsRowset{"unknown-rowset",
                               "parameter '{}' is a table, so its argument must be a rowset variable"};
constexpr Message kResultCount{"result-count", "'{}' gives {} rowset(s), and {} are taken here"};
constexpr Message kUnassignedResult{"unassigned-result", "the function does not assign its result '{}'"};
constexpr Message kMisfit{"table-type", "'{}' is declared as ({}), and this rowset is ({})"};

std::string listed(const TypedColumns& columns) {
  std::string text;
  for (const auto& [name, type] : columns)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, type->spelling());
  return text;
}

Scope scope_of(const catalog::Object& object) { return Scope::starting_in(object.name.database, object.name.schema); }

}  // namespace

// While it lives, the context has a body's scope.
class Routines::Inside {
 public:
  Inside(Context& context, Scope scope, Span use)
      : caller(std::exchange(context.scope, std::move(scope))),
        context_(context),
        use_(use),
        reported_(context.diagnostics.count()) {
    ++context.call_depth;
  }
  Inside(const Inside&) = delete;
  ~Inside() {
    constexpr size_t kMostNotes = 4;
    context_.scope = std::move(caller);
    --context_.call_depth;
    for (size_t i = reported_; i < context_.diagnostics.count(); ++i) {
      Diagnostic& each = context_.diagnostics[i];
      const bool is_at_use = each.span.file == use_.file && each.span.begin >= use_.begin && each.span.end <= use_.end;
      if (!is_at_use && (each.notes.size() < kMostNotes || context_.call_depth == 0))
        each.note(use_, "it is used here");
    }
  }

  // Once a limit is passed, every call fails at once, so that a recursion which branches ends soon.
  bool is_allowed() const {
    if (context_.call_count > kMostCalls) return false;
    if (++context_.call_count <= kMostCalls && context_.call_depth <= kDeepestCall) return true;
    context_.report(use_, context_.call_depth > kDeepestCall ? kTooDeep : kTooManyCalls);
    context_.call_count = kMostCalls + 1;
    return false;
  }

  Scope caller;

 private:
  Context& context_;
  Span use_;
  size_t reported_;
};

template <class Node>
std::pair<const Node*, Scope> Routines::find(const ast::ObjectName& name, Kind kind) {
  const std::string& first = name.parts[0].text;
  if (name.parts.size() > 1 || !context_.is_variable(name.parts[0])) {
    const std::optional<catalog::Object> object = context_.definitions->require(name, {kind_name(kind)});
    if (!object) return {};
    return {context_.definitions->syntax_of<Node>(*object), scope_of(*object)};
  }
  const auto found = context_.scope.bound.find(first);
  const Node* node = found == context_.scope.bound.end() ? nullptr : std::get_if<Node>(&found->second->statement->node);
  if constexpr (requires { node->kind; }) node = node && node->kind == kind ? node : nullptr;
  if (node == nullptr) {
    context_.report(name.span, kNotBound, first, kind_name(kind)).suggest(first, keys_of(context_.scope.bound));
    return {};
  }
  Scope scope = found->second->scope;
  scope.bound.insert(*found);
  for (const auto& names : {keys_of(scope.scalars), keys_of(scope.rowsets), keys_of(scope.bound)})
    scope.inherited.insert(names.begin(), names.end());
  return {node, std::move(scope)};
}

Rowset Routines::read(const ast::ObjectName& name) {
  Definitions& definitions = *context_.definitions;
  if (!context_.is_variable(name.parts[0])) {
    const std::optional<catalog::Name> full = definitions.resolve(name, catalog::kTable);
    if (full && full->schema == catalog::kSystemSchema) return context_.tables->read_system_view(*full, name.span);
    const std::optional<catalog::Object> object =
        full ? definitions.require(*full, {catalog::kTable, kExternalTable, "view"}, name.span) : std::nullopt;
    if (!object) return {};
    if (object->kind == catalog::kTable) return context_.tables->read(*object, name.span);
    if (object->kind == kExternalTable) return Federation(context_).read(*object, name.span);
  }
  auto [view, scope] = find<ast::CreateView>(name, Kind::kView);
  if (view == nullptr) return {};
  const Inside inside(context_, std::move(scope), name.span);
  return inside.is_allowed() ? QueryChecker(context_).check(*view->query) : Rowset{};
}

std::optional<TypedColumns> Routines::table_type(const ast::ObjectName& name) {
  auto [type, scope] = find<ast::CreateType>(name, Kind::kType);
  if (type == nullptr) return std::nullopt;
  const Inside inside(context_, std::move(scope), name.span);
  return check_columns(context_, type->columns);
}

// Null for a table. A name that is no C# type is taken for a table type's.
TypeRef Routines::scalar_type(const ast::RoutineVariable& variable) {
  if (!variable.type) return nullptr;
  const size_t reported = context_.diagnostics.count();
  TypeRef type = ExpressionChecker(context_).type_of(*variable.type);
  if (!type->is_error() || !variable.table_type) return type;
  context_.diagnostics.truncate(reported);
  return nullptr;
}

Rowset Routines::fitted(const Rowset& rows, const ast::RoutineVariable& variable, Span span) {
  if (!rows || (!variable.table_type && variable.columns.empty())) return rows;
  const std::optional<TypedColumns> declared =
      variable.table_type ? table_type(*variable.table_type) : check_columns(context_, variable.columns);
  if (!declared) return {};
  QueryChecker queries(context_);
  ExprList values = queries.read_all(rows);
  TypedColumns given;
  bool fits = values.size() == declared->size();
  for (size_t i = 0; i < values.size(); ++i) {
    given.push_back({rows.columns[i].name, values[i]->type});
    fits = fits && given[i].name == (*declared)[i].name &&
           (values[i] = Conversions(context_).try_implicit(values[i], (*declared)[i].type));
  }
  if (fits) return queries.replaced(rows, 0, values);
  context_.report(span, kMisfit, variable.name.text, listed(*declared), listed(given));
  return {};
}

bool Routines::bind(const ast::RoutineVariable& parameter, const ast::Argument* argument, Scope& caller, Span call) {
  const ast::Expression* given = argument ? argument->value.get() : nullptr;
  const auto as_caller = [&](const auto& check) {
    std::swap(context_.scope, caller);
    --context_.call_depth;
    auto result = check();
    ++context_.call_depth;
    std::swap(context_.scope, caller);
    return result;
  };
  if (argument && argument->name) return !failed(context_.fail(argument->name->span, kNamedArgument));
  if (!given && !parameter.default_value) return !failed(context_.fail(call, kNoDefault, parameter.name.text));
  if (!context_.claim(parameter.name)) return false;

  if (TypeRef type = scalar_type(parameter)) {
    const auto check = [&] {
      return ExpressionChecker(context_).check(given ? *given : *parameter.default_value, type);
    };
    const ExprPtr value = given ? as_caller(check) : check();
    const bool is_simple = value->op == Op::kConstant || value->op == Op::kVariable || type->kind == Type::kFunc;
    context_.scope.scalars[parameter.name.text] = is_simple ? value : context_.add_variable(parameter.name.text, value);
    return !failed(value);
  }
  const auto* variable = given ? std::get_if<ast::Identifier>(&given->node) : nullptr;
  if (variable == nullptr) return !failed(context_.fail(given ? given->span : call, kNeedsRowset, parameter.name.text));
  const Rowset rows = as_caller(
      [&] { return QueryChecker(context_).check({given->span, ast::Reference{{{variable->name}, given->span}}}); });
  return static_cast<bool>(context_.scope.rowsets[parameter.name.text] = fitted(rows, parameter, given->span));
}

void Routines::call(const ast::FunctionCall& call, Kind kind,
                    const std::function<void(const ast::CreateRoutine&, const std::set<std::string>&)>& leave) {
  auto [routine, scope] = find<ast::CreateRoutine>(call.name, kind);
  if (routine == nullptr) return;
  const size_t given = call.arguments.size();
  if (given > routine->parameters.size())
    return (void)context_.report(call.name.span, kTooManyArguments, call.name.parts.back().text,
                                 routine->parameters.size(), given);
  Span span = call.name.span;
  for (const ast::Argument& argument : call.arguments) span.end = argument.value ? argument.value->span.end : span.end;
  Inside inside(context_, std::move(scope), span);
  bool is_sound = inside.is_allowed();
  for (size_t i = 0; is_sound && i < routine->parameters.size(); ++i)
    is_sound = bind(routine->parameters[i], i < given ? &call.arguments[i] : nullptr, inside.caller, call.name.span);
  for (const ast::RoutineVariable& result : routine->results) is_sound = is_sound && context_.claim(result.name);
  if (!is_sound) return;
  StatementChecker body(context_);
  body.check_all(routine->body);
  leave(*routine, body.exports());
}

std::vector<Rowset> Routines::call_function(const ast::FunctionCall& node, size_t result_count) {
  std::vector<Rowset> results(result_count);
  call(node, Kind::kFunction, [&](const ast::CreateRoutine& function, const auto&) {
    if (function.results.size() != result_count) {
      context_.report(node.name.span, kResultCount, node.name.parts.back().text, function.results.size(), result_count);
      return;
    }
    for (size_t i = 0; i < result_count; ++i) {
      const ast::Name& name = function.results[i].name;
      const auto found = context_.scope.rowsets.find(name.text);
      if (found == context_.scope.rowsets.end()) {
        context_.report(name.span, kUnassignedResult, name.text);
      } else {
        results[i] = fitted(found->second, function.results[i], name.span);
      }
    }
  });
  return results;
}

void Routines::call_procedure(const ast::FunctionCall& node) {
  call(node, Kind::kProcedure, [](const auto&, const auto&) {});
}

std::map<std::string, ExprPtr> Routines::import_package(const ast::FunctionCall& node) {
  std::map<std::string, ExprPtr> exported;
  call(node, Kind::kPackage, [&](const auto&, const std::set<std::string>& names) {
    for (const auto& [name, value] : context_.scope.scalars) {
      if (names.contains(name)) exported[name] = value;
    }
  });
  return exported;
}

}  // namespace usql::check

// Calls: their arguments, and what is being called.
#include <algorithm>

#include "frontend/check/expressions.h"
#include "frontend/check/porting.h"
#include "frontend/check/tables.h"

namespace usql::check {
namespace {

constexpr Message kNotCallable{"not-callable", "a value of type '{}' cannot be called"};
constexpr Message kArgumentCount{"argument-count", "this function takes {} argument(s), and {} are given"};
constexpr Message kUnknownFunction{"unknown-function", "there is no function '{}'"};
constexpr Message kBadOut{"bad-out", "'out' needs a local variable"};
constexpr Message kMisplacedDefault{"misplaced-default", "DEFAULT is an argument only of a catalog function"};
constexpr Message kBadPattern{"bad-pattern", "{}"};
constexpr Message kUnknownFileFact{"unknown-function", "there is no FILE.{}(path)"};

// How the functions that SQL users reach for are written in C#.
std::string_view sql_function_hint(const std::string& name) {
  static const std::map<std::string, std::string_view> kHints = {{"UPPER", "s.ToUpper()"},
                                                                 {"LOWER", "s.ToLower()"},
                                                                 {"LEN", "s.Length"},
                                                                 {"LENGTH", "s.Length"},
                                                                 {"TRIM", "s.Trim()"},
                                                                 {"SUBSTRING", "s.Substring(start, length)"},
                                                                 {"REPLACE", "s.Replace(a, b)"},
                                                                 {"CONCAT", "a + b"},
                                                                 {"COALESCE", "a ?? b"},
                                                                 {"ISNULL", "a ?? b"},
                                                                 {"IIF", "test ? a : b"},
                                                                 {"ROUND", "Math.Round(x, digits)"},
                                                                 {"ABS", "Math.Abs(x)"},
                                                                 {"YEAR", "date.Year"},
                                                                 {"MONTH", "date.Month"},
                                                                 {"GETDATE", "DateTime.UtcNow"},
                                                                 {"STRING_AGG", "string.Join(\",\", ARRAY_AGG(s))"},
                                                                 {"CONVERT", "Convert.ToInt32(x)"}};
  return kHints.contains(name) ? kHints.at(name) : "";
}

}  // namespace

Operands operands_of(const ExprList& values) {
  Operands operands;
  for (const ExprPtr& value : values) operands.push_back({.value = value, .span = value->span});
  return operands;
}

Operand ExpressionChecker::operand(const ast::Expression& expression) {
  if (const auto* lambda = std::get_if<ast::Lambda>(&expression.node))
    return {.span = expression.span, .lambda = lambda};
  const Meaning found = meaning(expression);
  if (found.kind == Meaning::kMethods) return {.span = expression.span, .methods = found};
  return {.value = value_of(found), .span = expression.span};
}

Operands ExpressionChecker::operands(const std::vector<ast::Argument>& arguments) {
  Operands checked;
  for (const ast::Argument& argument : arguments) {
    Operand& next = checked.emplace_back();
    const auto* identifier = argument.value ? std::get_if<ast::Identifier>(&argument.value->node) : nullptr;
    if (!argument.value) {
      next.value = context_.fail(argument.name ? argument.name->span : Span{}, kMisplacedDefault);
    } else if (!argument.declared_type || !identifier) {
      next = operand(*argument.value);
    } else if (argument.declared_type->name == "var") {
      next = {.span = argument.value->span, .declares = &identifier->name};
    } else {
      next = {.value = declare_local(identifier->name, type_of(*argument.declared_type)), .span = argument.value->span};
    }
    if (argument.name) next.name = argument.name->text;
    next.is_out = argument.is_out;
    if (next.is_out && next.value && next.value->op != Op::kLocal && !failed(next.value)) {
      next.value = context_.fail(next.span, kBadOut);
    }
  }
  return checked;
}

ExprPtr ExpressionChecker::check_node(const ast::Call& node, Span span) {
  Meaning callee = meaning(*node.callee);
  if (callee.kind == Meaning::kUnknown && callee.name == "nameof" && node.arguments.size() == 1 &&
      node.arguments[0].value) {
    const ast::Expression& named = *node.arguments[0].value;
    if (const Meaning found = meaning(named); found.kind == Meaning::kUnknown) return value_of(found);
    if (const auto* name = std::get_if<ast::Identifier>(&named.node)) return make_string(name->name.text, span);
    if (const auto* name = std::get_if<ast::MemberAccess>(&named.node)) return make_string(name->name.text, span);
  }
  if (callee.kind == Meaning::kUnknown && callee.name == "PARTITION.EXISTS")
    return context_.tables->partition_exists(node.arguments, span);
  Operands arguments = operands(node.arguments);
  const auto* access = std::get_if<ast::MemberAccess>(&node.callee->node);
  // In a chain of calls over several lines, an exception is reported at the member that threw it.
  if (access) span.begin = access->name.span.begin;
  if (callee.kind == Meaning::kUnknown) {
    if (access && callee.name == "FILE." + access->name.text) return file_fact(access->name, arguments, span);
    return report_unknown_function(callee, arguments);
  }
  const bool is_property = callee.kind == Meaning::kValue && !callee.name.empty();
  if (is_property && !callee.value->operands.empty() && !context_.library.extensions(callee.name).empty()) {
    callee.kind = Meaning::kMethods;
    callee.value = ExprPtr(callee.value->operands[0]);
  }
  if (callee.kind != Meaning::kMethods) return invoke(value_of(callee), arguments, span);
  return call(callee, std::move(arguments), span);
}

ExprPtr ExpressionChecker::check_node(const ast::Index& node, Span span) {
  const ExprPtr object = value(*node.object);
  return index(object, operands(node.arguments), span);
}

ExprPtr ExpressionChecker::invoke(const ExprPtr& function, Operands& operands, Span span) {
  if (failed(function)) return function;
  if (function->type->kind != Type::kFunc) return context_.fail(span, kNotCallable, function->type->spelling());
  const std::vector<TypeRef>& types = function->type->arguments;
  if (operands.size() + 1 != types.size())
    return context_.fail(span, kArgumentCount, types.size() - 1, operands.size());
  ExprList values = {function};
  for (size_t i = 0; i < operands.size(); ++i) {
    ExprPtr converted =
        operands[i].value ? conversions_.implicit(operands[i].value, types[i]) : convert(operands[i], types[i]);
    values.push_back(converted ? converted : report_bad_lambda(operands[i], types[i]));
  }
  return std::ranges::any_of(values, failed) ? make_error(span)
                                             : make(Op::kInvoke, types.back(), span, std::move(values));
}

ExprPtr ExpressionChecker::file_fact(const ast::Name& fact, Operands& operands, Span span) {
  static const std::vector<std::string> kFacts = {"EXISTS", "LENGTH", "CREATED", "MODIFIED"};
  constexpr Type::Kind kTypes[] = {Type::kBool, Type::kLong, Type::kDateTime, Type::kDateTime};
  const auto index = static_cast<uint32_t>(std::ranges::find(kFacts, fact.text) - kFacts.begin());
  if (index == kFacts.size()) {
    context_.report(fact.span, kUnknownFileFact, fact.text).suggest(fact.text, kFacts);
    return make_error(span);
  }
  if (operands.size() != 1 || !operands[0].value) return context_.fail(span, kArgumentCount, 1, operands.size());
  const ExprPtr path = conversions_.implicit(operands[0].value, Type::of(Type::kString));
  if (!free_locals(*path).empty())
    return context_.fail(span, kNotSupported, "FILE." + fact.text + " of a lambda's parameter");
  if (!context_.require_start_up_value(path, "the path of FILE." + fact.text)) return make_error(span);
  TypeRef type = index == 0 ? Type::of(Type::kBool) : Type::of(kTypes[index])->or_null();
  return context_.add_variable("FILE." + fact.text, make(Op::kFileFact, type, span, {path}, index));
}

ExprPtr ExpressionChecker::report_unknown_function(const Meaning& name, const Operands& operands) {
  const size_t dot = name.name.rfind('.');
  const std::string function = name.name.substr(dot + 1);
  const std::string root = name.name.substr(0, name.name.find('.'));
  Diagnostic& error = context_.report(name.span, kUnknownFunction, name.name);
  if (const std::string_view hint = sql_function_hint(name.name); !hint.empty()) {
    error.note("expressions are C#: write " + std::string(hint));
    return make_error(name.span);
  }
  // A suggestion is for one part of the name, so it cannot replace the whole.
  error.suggest(name.type ? function : root, name.type ? context_.library.member_names(name.type) : visible_names());
  error.replacement.clear();

  Declared parameters;
  for (const Operand& operand : operands) {
    const bool is_column = operand.value && operand.value->op == Op::kColumn;
    parameters.emplace_back(is_column ? context_.plan.columns[operand.value->id].name : operand.name,
                            operand.value ? operand.value->type : nullptr);
  }
  error.note(porting_note(context_, function_declaration(name.name, parameters)));
  return make_error(name.span);
}

void ExpressionChecker::check_constant_pattern(const ExprPtr& call) {
  const cxx::Member& called = *call->callee.member;
  if (called.owner != "System.Text.RegularExpressions.Regex") return;
  ExprList arguments;
  size_t next = 0;
  for (const cxx::Parameter& parameter : called.parameters) {
    if (!is_operand(parameter)) continue;
    const ExprPtr& argument = call->operands[next++];
    if (parameter.name != "pattern" && parameter.name != "options") continue;
    if (plan::binding_of(context_.plan, *argument) != plan::Binding::kCompile || !free_locals(*argument).empty())
      return;
    arguments.push_back(argument);
  }
  if (arguments.empty() || arguments[0]->type->kind != Type::kString) return;
  if (called.name != "New") {
    // Checking this call comes back here.
    call_static(called.owner, "New", arguments, call->span);
    return;
  }
  const plan::Evaluation result = context_.environment.evaluate(context_.plan, call);
  if (!result.exception.empty()) context_.report(arguments[0]->span, kBadPattern, result.exception);
}

}  // namespace usql::check

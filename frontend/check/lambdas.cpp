// Lambdas and method groups. Their bodies are checked once for each list of parameter types that a call tries.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kLambdaShape{"lambda-type", "this lambda does not have the parameters of '{}'"};
constexpr Message kLambdaParameter{"lambda-type", "this parameter is given a '{}'"};
constexpr Message kMissingReturn{"missing-return", "not every path through this lambda returns a value"};
constexpr Message kRedeclaredLocal{"redeclared", "'{}' is already declared"};

}  // namespace

ExprPtr ExpressionChecker::declare_local(const ast::Name& name, TypeRef type) {
  if (results_ && !name.text.empty() && name.text != "_" && find_local(name.text, name.span)) {
    context_.report(name.span, kRedeclaredLocal, name.text);
  }
  declared_.push_back({context_.new_id(), type});
  locals_.push_back({name.text, make(Op::kLocal, type, name.span, {}, declared_.back().id)});
  return locals_.back().value;
}

void ExpressionChecker::open_transparent(const ExprPtr& record) {
  for (const std::string& field : record->type->fields) {
    const ExprPtr value = builtin_property(record, field, record->span);
    locals_.push_back({field, value});
    // The parser names a nested record as no script could.
    if (std::ispunct(static_cast<unsigned char>(field[0])) && field[0] != '_') open_transparent(value);
  }
}

// A closure lives on the stack of the lambda that makes it and reads locals in place, so it must outlive neither.
bool ExpressionChecker::may_hold(const Expr& target, const Expr& function) const {
  return target.op == Op::kLocal && target.id > lambda_start_ &&
         std::ranges::all_of(free_locals(function), [&](const Local& local) { return local.id <= target.id; });
}

TypeRef ExpressionChecker::without_kept_func(TypeRef type, Span span) {
  if (type->kind == Type::kFunc || !std::ranges::contains(type->arguments, Type::kFunc, &Type::kind)) return type;
  return context_.fail(span, kNotSupported, "a collection of Func values")->type;
}

LambdaBody ExpressionChecker::check_lambda(Operand& operand, const std::vector<TypeRef>& parameters) {
  const ast::Lambda* lambda = operand.lambda;
  const size_t reported = context_.diagnostics.count();
  LambdaBody result;
  LocalScope scope(*this);
  // Parameters may hide outer names.
  ExprList* const outer_results = std::exchange(results_, nullptr);
  const uint32_t outer_start = std::exchange(lambda_start_, context_.new_id());
  ExprList arguments;
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments.push_back(
        declare_local(lambda ? lambda->parameters[i].name : ast::Name{"", operand.span}, parameters[i]));
    if (!lambda) continue;
    const ast::Lambda::Parameter& parameter = lambda->parameters[i];
    if (parameter.is_transparent) open_transparent(arguments.back());
    if (parameter.type && type_of(*parameter.type) != parameters[i]) {
      context_.report(parameter.name.span, kLambdaParameter, parameters[i]->spelling());
    }
  }
  result.parameters = scope.take_locals();

  results_ = &result.results;
  const Labels outer_labels = std::exchange(labels_, {});
  const ExprPtr outer_exception = std::exchange(exception_, nullptr);
  ExprPtr body;
  if (lambda && lambda->block) {
    body = statement(*lambda->block);
  } else {
    result.results = {lambda ? value(*lambda->value) : call(*operand.methods, operands_of(arguments), operand.span)};
    body = make(Op::kReturn, Type::of(Type::kVoid), operand.span, result.results);
  }
  lambda_start_ = outer_start;
  labels_ = outer_labels;
  exception_ = outer_exception;
  results_ = outer_results;
  if (!result.results.empty() && reaches_end(*body)) context_.report(operand.span, kMissingReturn);
  if (!context_.diagnostics.has_errors(reported)) result.body = scope.block({body}, operand.span);
  return result;
}

const LambdaBody& ExpressionChecker::lambda_body(Operand& operand, const std::vector<TypeRef>& parameters) {
  const auto [entry, is_new] = operand.bodies.try_emplace(parameters);
  if (is_new && (!operand.lambda || operand.lambda->parameters.size() == parameters.size())) {
    const size_t reported = context_.diagnostics.count();
    entry->second = check_lambda(operand, parameters);
    if (!entry->second.body) context_.diagnostics.truncate(reported);
  }
  return entry->second;
}

ExprPtr ExpressionChecker::finish_lambda(const LambdaBody& body, TypeRef type, Span span) {
  TypeRef result = type->arguments.back();
  // A closure lives on the stack of the function that makes it, so it cannot be returned.
  bool fits = result->kind == Type::kVoid || (result->kind != Type::kFunc && !reaches_end(*body.body));
  const ExprPtr converted = rewrite(body.body, [&](const ExprPtr& node) -> ExprPtr {
    if (node->op == Op::kLambda) return node;
    if (node->op != Op::kReturn) return nullptr;
    if (result->kind == Type::kVoid) return node;
    const ExprPtr value = node->operands.empty() ? nullptr : conversions_.try_implicit(node->operands[0], result);
    fits &= value != nullptr;
    return value ? make(Op::kReturn, node->type, node->span, {value}) : node;
  });
  return fits
             ? make({.op = Op::kLambda, .type = type, .span = span, .operands = {converted}, .locals = body.parameters})
             : nullptr;
}

ExprPtr ExpressionChecker::report_bad_lambda(Operand& operand, TypeRef type) {
  if (type->kind != Type::kFunc ||
      (operand.lambda && operand.lambda->parameters.size() + 1 != type->arguments.size())) {
    return context_.fail(operand.span, kLambdaShape, type->spelling());
  }
  if (type->arguments.back()->kind == Type::kFunc)
    return context_.fail(operand.span, kNotSupported, "a lambda that returns a Func");
  const size_t reported = context_.diagnostics.count();
  const LambdaBody body = check_lambda(operand, {type->arguments.begin(), type->arguments.end() - 1});
  for (const ExprPtr& result : body.results) conversions_.implicit(result, type->arguments.back());
  if (!context_.diagnostics.has_errors(reported)) context_.report(operand.span, kMissingReturn);
  return make_error(operand.span);
}

}  // namespace usql::check

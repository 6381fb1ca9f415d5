// The entry to the expression checker, and the forms that need no file of their own.
#include "frontend/check/expressions.h"

#include <algorithm>
#include <bit>

#include "stdlib/numbers/decimal.h"

namespace usql::check {
namespace {

constexpr Message kBadCast{"bad-cast", "cannot cast '{}' to '{}'"};
constexpr Message kBranchTypes{"branch-types", "the two results have no common type: '{}' and '{}'"};
constexpr Message kUntypedLambda{"untyped-lambda", "a lambda must be passed to a method, or be given a Func type"};
constexpr Message kMisplacedAggregate{"misplaced-aggregate",
                                      "{} may stand only in a SELECT list or HAVING, and not inside another aggregate"};
constexpr Message kNoValue{"no-value", "this call returns nothing"};
constexpr Message kAsValueType{"bad-cast", "'as' needs a type that can be null, and '{}' cannot"};
constexpr Message kDecimalRange{"number-range", "this number is too large for 'decimal'"};

TypeRef literal_type(ast::Literal::Kind kind) {
  constexpr Type::Kind kTypes[] = {Type::kNull,  Type::kBool,   Type::kInt,     Type::kUInt, Type::kLong,  Type::kULong,
                                   Type::kFloat, Type::kDouble, Type::kDecimal, Type::kChar, Type::kString};
  return Type::of(kTypes[static_cast<size_t>(kind)]);
}

std::optional<Decimal> decimal_literal(const std::string& text) {
  const size_t exponent = text.find_first_of("eE");
  std::string digits = text.substr(0, exponent);
  long scale =
      exponent == std::string::npos ? 0 : -std::clamp(std::strtol(&text[exponent + 1], nullptr, 10), -9999L, 9999L);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    scale += static_cast<long>(digits.size() - point);
  }
  Decimal number;
  return parse_decimal(false, digits, static_cast<int32_t>(scale), number) ? std::optional(number) : std::nullopt;
}

}  // namespace

ExprPtr ExpressionChecker::check(const ast::Expression& expression, TypeRef type) {
  LocalScope scope(*this);
  const ExprPtr result = type ? value_as(expression, type) : value(expression);
  if (result->type->kind == Type::kVoid) return context_.fail(expression.span, kNoValue);
  return scope.block({result}, expression.span);
}

ExprPtr ExpressionChecker::value(const ast::Expression& expression) {
  if (ExprPtr known = known_value && locals_.empty() ? known_value(expression) : nullptr) return known;
  return std::visit(
      [&]<class Node>(const Node& node) {
        if constexpr (std::is_same_v<Node, ast::Identifier> || std::is_same_v<Node, ast::MemberAccess>) {
          return value_of(resolve(node, expression.span));
        } else {
          return check_node(node, expression.span);
        }
      },
      expression.node);
}

ExprPtr ExpressionChecker::value_as(const ast::Expression& expression, TypeRef type) {
  if (type->is_error()) return make_error(expression.span);
  if (type->kind != Type::kFunc) return conversions_.implicit(value(expression), type);
  Operand function = operand(expression);
  if (function.value) return conversions_.implicit(function.value, type);
  const ExprPtr converted = convert(function, type);
  return converted ? converted : report_bad_lambda(function, type);
}

ExprPtr ExpressionChecker::check_node(const ast::Literal& node, Span span) {
  TypeRef type = literal_type(node.kind);
  if (type->kind == Type::kString) return make_string(node.text, span);
  if (type->is_real()) return make_real(type, node.real, span);
  if (type->kind != Type::kDecimal) return make_integer(type, static_cast<int64_t>(node.integer), span);
  const std::optional<Decimal> number = decimal_literal(node.text);
  if (!number) return context_.fail(span, kDecimalRange);
  const Constant constant{.words = {std::bit_cast<uint64_t>(number->low), number->meta}};
  return make({.op = Op::kConstant, .type = type, .span = span, .constant = constant});
}

ExprPtr ExpressionChecker::check_node(const ast::NullConditional& node, Span span) {
  const ExprPtr object = value(*node.object);
  if (failed(object)) return object;
  return conversions_.with_value(object, [&](const ExprPtr& held) {
    const ExprPtr outer = std::exchange(receiver_, make_core(held));
    const ExprPtr access = make_nullable(value(*node.access));
    receiver_ = outer;
    if (failed(access)) return access;
    return make_conditional(make_test(Op::kIsNull, {held}), make_default(access->type, span), access);
  });
}

ExprPtr ExpressionChecker::check_node(const ast::Receiver&, Span) { return receiver_; }

ExprPtr ExpressionChecker::check_node(const ast::Conditional& node, Span span) {
  const ExprPtr condition = value_as(*node.condition, Type::of(Type::kBool));
  const ExprPtr then = value(*node.then);
  const ExprPtr otherwise = value(*node.otherwise);
  TypeRef type = conversions_.common_type({then, otherwise});
  if (type == nullptr) return context_.fail(span, kBranchTypes, then->type->spelling(), otherwise->type->spelling());
  if (type->is_error() || failed(condition)) return make_error(span);
  return make(Op::kConditional, type, span,
              {condition, conversions_.implicit(then, type), conversions_.implicit(otherwise, type)});
}

ExprPtr ExpressionChecker::check_node(const ast::TypeOperation& node, Span span) {
  using Kind = ast::TypeOperation::Kind;
  TypeRef type = type_of(node.type);
  if (type->is_error()) return make_error(span);
  if (node.kind == Kind::kTypeOf) return call_static(kIntrinsics, "TypeOfValue", {make_default(type, span)}, span);
  if (node.kind == Kind::kDefault) return make_default(type, span);
  if (type->kind == Type::kFunc) return value_as(*node.operand, type);
  const ExprPtr operand = value(*node.operand);
  if (failed(operand)) return operand;
  if (node.kind != Kind::kCast) return type_test(operand, type, node.kind == Kind::kAs, span);
  if (ExprPtr converted = conversions_.try_explicit(operand, type, checked_)) return converted;
  Diagnostic& error = context_.report(span, kBadCast, operand->type->spelling(), type->spelling());
  if (type->kind == Type::kString) error.note("call ToString() on it");
  if (operand->type->kind == Type::kString) error.note("call " + type->core()->spelling() + ".Parse on it");
  return make_error(span);
}

ExprPtr ExpressionChecker::type_test(const ExprPtr& operand, TypeRef type, bool is_as, Span span) {
  if (is_as && !type->accepts_null()) return context_.fail(span, kAsValueType, type->spelling());
  const bool is_upcast = !type->is_value_type() && conversions_.converts(operand->type, type);
  if (is_upcast) {
    return is_as ? conversions_.implicit(operand, type) : make_test(Op::kNot, {make_test(Op::kIsNull, {operand})});
  }
  const ExprPtr boxed = conversions_.implicit(operand, Type::of(Type::kObject));
  return conversions_.with_value(boxed, [&](const ExprPtr& object) {
    const ExprPtr test = make({.op = Op::kIsType,
                               .type = Type::of(Type::kBool),
                               .span = span,
                               .operands = {object},
                               .subject = type->core()});
    return is_as ? make_conditional(test, make(Op::kUnbox, type, span, {object}), make_default(type, span)) : test;
  });
}

ExprPtr ExpressionChecker::check_node(const ast::Checked& node, Span) {
  const bool outer = std::exchange(checked_, node.is_checked);
  const ExprPtr result = value(*node.operand);
  checked_ = outer;
  return result;
}

ExprPtr ExpressionChecker::check_node(const ast::Lambda&, Span span) { return context_.fail(span, kUntypedLambda); }

ExprPtr ExpressionChecker::check_node(const ast::Aggregate& node, Span span) {
  return on_aggregate_ ? on_aggregate_(node, span) : context_.fail(span, kMisplacedAggregate, node.function.text);
}

}  // namespace usql::check

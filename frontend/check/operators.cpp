// C#'s unary and binary operators: promotion, lifting over nulls, and those that the library declares.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

using enum ast::BinaryOperator;

constexpr Message kBadOperands{"operand-types", "'{}' cannot be applied to '{}' and '{}'"};
constexpr Message kBadOperand{"operand-types", "'{}' cannot be applied to '{}'"};

bool is_ordering(BinaryOperator op) { return op >= kLess && op <= kGreaterEqual; }
bool is_bitwise(BinaryOperator op) { return op >= kBitAnd && op <= kBitOr; }
bool is_shift(BinaryOperator op) { return op == kShiftLeft || op == kShiftRight; }
bool is_arithmetic_type(TypeRef type) { return type->is_number() || type->kind == Type::kChar; }

std::string member_name(BinaryOperator op) {
  constexpr std::string_view kNames[] = {
      "Multiply",   "Division",   "Modulus",     "Addition",        "Subtraction",        "LeftShift",
      "RightShift", "LessThan",   "GreaterThan", "LessThanOrEqual", "GreaterThanOrEqual", "Equality",
      "Inequality", "BitwiseAnd", "ExclusiveOr", "BitwiseOr"};
  return "op_" + std::string(kNames[static_cast<size_t>(op)]);
}

// A constant stays one, since C# lets constants narrow: `byte b = 2 * 100`.
ExprPtr fold_ints(BinaryOperator op, const Expr& left, const Expr& right, Span span) {
  const std::optional<int64_t> a = integer_value(left);
  const std::optional<int64_t> b = integer_value(right);
  if (left.type->kind != Type::kInt || !a || !b || (op != kAdd && op != kSubtract && op != kMultiply)) return nullptr;
  const int64_t result = op == kAdd ? *a + *b : op == kSubtract ? *a - *b : *a * *b;
  return std::in_range<int32_t>(result) ? make_integer(left.type, result, span) : nullptr;
}

ExprPtr negate_literal(const Expr& operand, Span span) {
  if (operand.op != Op::kConstant) return nullptr;
  const uint64_t bits = operand.constant.words[0];
  if (operand.type->kind == Type::kUInt && bits == uint64_t{1} << 31)
    return make_integer(Type::of(Type::kInt), INT32_MIN, span);
  if (operand.type->kind == Type::kULong && bits == uint64_t{1} << 63)
    return make_integer(Type::of(Type::kLong), INT64_MIN, span);
  if (operand.type->is_real()) {
    const uint64_t sign = uint64_t{1} << (8 * operand.type->size() - 1);
    return make({.op = Op::kConstant, .type = operand.type, .span = span, .constant = {.words = {bits ^ sign}}});
  }
  const bool is_plain = operand.type->kind == Type::kInt || operand.type->kind == Type::kLong;
  return is_plain && *integer_value(operand) >= 0 ? make_integer(operand.type, -*integer_value(operand), span)
                                                  : nullptr;
}

}  // namespace

ExprPtr ExpressionChecker::declared_operator(const std::string& name, const ExprList& values, Span span) {
  Candidates found = candidates(values[0]->type, name, false);
  if (values.back()->type != values[0]->type)
    std::ranges::move(candidates(values.back()->type, name, false), std::back_inserter(found));
  Operands operands = operands_of(values);
  return try_overloads(found, operands, span);
}

TypeRef ExpressionChecker::promoted_type(const ExprPtr& left, const ExprPtr& right) {
  if (!is_arithmetic_type(left->type) || !is_arithmetic_type(right->type)) return nullptr;
  const bool has_real = left->type->is_real() || right->type->is_real();
  for (Type::Kind kind :
       {Type::kInt, Type::kUInt, Type::kLong, Type::kULong, Type::kFloat, Type::kDouble, Type::kDecimal}) {
    TypeRef type = Type::of(kind);
    // `long + ulong` has no meaning, although both convert to float.
    if (type->is_real() && !has_real) continue;
    if (kind == Type::kDecimal && left->type != type && right->type != type) continue;
    if (conversions_.try_implicit(left, type) && conversions_.try_implicit(right, type)) return type;
  }
  return nullptr;
}

ExprPtr ExpressionChecker::unary_on_values(ast::UnaryOperator op, const ExprPtr& operand, Span span) {
  using Unary = ast::UnaryOperator;
  TypeRef type = operand->type;
  if (op == Unary::kNot) return type->kind == Type::kBool ? make(Op::kNot, type, span, {operand}) : nullptr;
  if (op == Unary::kComplement && type->kind == Type::kEnum) return make(Op::kComplement, type, span, {operand});
  if (ExprPtr literal = op == Unary::kMinus ? negate_literal(*operand, span) : nullptr) return literal;
  if (!type->is_primitive()) {
    if (op == Unary::kPlus && type->kind == Type::kDecimal) return operand;
    return op == Unary::kComplement
               ? nullptr
               : declared_operator(op == Unary::kPlus ? "op_UnaryPlus" : "op_UnaryNegation", {operand}, span);
  }
  type = op == Unary::kMinus && type->kind == Type::kUInt ? Type::of(Type::kLong)
         : type->size() < 4                               ? promoted_type(operand, operand)
                                                          : type;
  if (type == nullptr || !type->is_number()) return nullptr;
  const ExprPtr promoted = conversions_.implicit(operand, type);
  if (op == Unary::kPlus) return promoted;
  if (op == Unary::kComplement) return type->is_integer() ? make(Op::kComplement, type, span, {promoted}) : nullptr;
  if (type->kind == Type::kULong) return nullptr;
  return make({.op = Op::kNegate,
               .type = type,
               .span = span,
               .operands = {promoted},
               .checked = checked_ && type->is_integer()});
}

ExprPtr ExpressionChecker::check_node(const ast::Unary& node, Span span) {
  const ExprPtr operand = value(*node.operand);
  if (failed(operand)) return operand;
  return conversions_.lift({operand}, [&](const ExprList& core) {
    const ExprPtr result = unary_on_values(node.op, core[0], span);
    return result ? result
                  : context_.fail(span, kBadOperand, "+-!~"[static_cast<size_t>(node.op)], operand->type->spelling());
  });
}

ExprPtr ExpressionChecker::enum_operator(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span) {
  TypeRef type = left->type->kind == Type::kEnum ? left->type : right->type;
  TypeRef number = Type::of(Type::kInt);
  if (is_ordering(op) || is_bitwise(op)) {
    const ExprPtr a = conversions_.try_implicit(left, type);
    const ExprPtr b = conversions_.try_implicit(right, type);
    return a && b ? make_binary(op, a, b, span) : nullptr;
  }
  const bool both = left->type == right->type;
  if (op == kAdd ? both : op != kSubtract || left->type != type) return nullptr;
  const auto as_number = [&](const ExprPtr& value) {
    return value->type == type ? conversions_.try_explicit(value, number, false)
                               : conversions_.try_implicit(value, number);
  };
  const ExprPtr a = as_number(left);
  const ExprPtr b = as_number(right);
  return a && b ? conversions_.try_explicit(make_binary(op, a, b, span, checked_), both ? number : type, false)
                : nullptr;
}

ExprPtr ExpressionChecker::binary_on_values(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span) {
  if (left->type->kind == Type::kEnum || right->type->kind == Type::kEnum) return enum_operator(op, left, right, span);
  if (is_bitwise(op) && left->type->kind == Type::kBool && right->type == left->type)
    return make_binary(op, left, right, span);
  TypeRef type = promoted_type(left, is_shift(op) ? left : right);
  if (type == nullptr) return declared_operator(member_name(op), {left, right}, span);
  if ((is_shift(op) || is_bitwise(op)) && !type->is_integer()) return nullptr;
  if (is_shift(op) && left->type->size() >= 4) type = left->type;
  const ExprPtr a = conversions_.implicit(left, type);
  const ExprPtr b = conversions_.try_implicit(right, is_shift(op) ? Type::of(Type::kInt) : type);
  if (!b) return nullptr;
  if (type->kind == Type::kDecimal) return declared_operator(member_name(op), {a, b}, span);
  const ExprPtr folded = fold_ints(op, *a, *b, span);
  return folded ? folded : make_binary(op, a, b, span, checked_ && op <= kSubtract);
}

ExprPtr ExpressionChecker::equality(const ExprPtr& left, const ExprPtr& right, Span span) {
  if (right->type->kind == Type::kNull) return make_test(Op::kIsNull, {left});
  if (left->type->kind == Type::kNull) return make_test(Op::kIsNull, {right});
  TypeRef type = promoted_type(make_core(left), make_core(right));
  if (type == nullptr) type = conversions_.common_type({make_core(left), make_core(right)});
  if (type == nullptr || type->kind == Type::kFunc) return nullptr;
  // C# compares objects by reference, which boxing and interning decide; that cannot be reproduced.
  if (type->kind == Type::kObject) return call_static("System.Object", "Equals", {left, right}, span);
  if (!type->is_scalar() && (type->kind == Type::kValue || !candidates(type, "op_Equality", false).empty())) {
    const auto compare = [&](const ExprList& core) { return declared_operator("op_Equality", core, span); };
    if (!compare({make_core(left), make_core(right)})) return nullptr;
    return conversions_.with_value(left, [&](const ExprPtr& a) {
      return conversions_.with_value(right, [&](const ExprPtr& b) {
        return conversions_.lift({a, b}, compare,
                                 make_test(Op::kAnd, {make_test(Op::kIsNull, {a}), make_test(Op::kIsNull, {b})}));
      });
    });
  }
  if (left->type->kind == Type::kNullable || right->type->kind == Type::kNullable) type = type->or_null();
  return make(Op::kEqual, Type::of(Type::kBool), span,
              {conversions_.implicit(left, type), conversions_.implicit(right, type)});
}

ExprPtr ExpressionChecker::coalesce(const ExprPtr& left, const ExprPtr& right) {
  if (left->type->kind == Type::kNull) return right;
  if (!left->type->accepts_null()) return nullptr;
  TypeRef type = right->type;
  if (right->type->kind != Type::kNullable && conversions_.try_implicit(right, left->type->core())) {
    type = left->type->core();
  } else if (conversions_.try_implicit(right, left->type)) {
    type = left->type;
  } else if (!conversions_.converts(left->type->core(), type)) {
    return nullptr;
  }
  return conversions_.with_value(left, [&](const ExprPtr& held) {
    return make_conditional(make_test(Op::kIsNull, {held}), conversions_.implicit(right, type),
                            conversions_.implicit(make_core(held), type));
  });
}

// `&` and `|` on bool?: a false (or a true) on either side decides, whatever the other is.
ExprPtr ExpressionChecker::three_valued(BinaryOperator op, const ExprPtr& left, const ExprPtr& right) {
  const ExprPtr decisive = make_nullable(make_bool(op == kBitOr, left->span));
  return conversions_.with_value(conversions_.implicit(left, decisive->type), [&](const ExprPtr& a) {
    return conversions_.with_value(conversions_.implicit(right, decisive->type), [&](const ExprPtr& b) {
      const ExprPtr decided =
          make_test(Op::kOr, {make_test(Op::kEqual, {a, decisive}), make_test(Op::kEqual, {b, decisive})});
      return make_conditional(decided, decisive, make_conditional(make_test(Op::kIsNull, {a}), a, b));
    });
  });
}

ExprPtr ExpressionChecker::binary(BinaryOperator op, const ExprPtr& left, const ExprPtr& right, Span span) {
  if (failed(left) || failed(right)) return make_error(span);
  TypeRef boolean = Type::of(Type::kBool);
  const bool has_string = left->type->kind == Type::kString || right->type->kind == Type::kString;
  const auto or_error = [&](const ExprPtr& result) {
    if (result) return result;
    Diagnostic& error =
        context_.report(span, kBadOperands, spelling(op), left->type->spelling(), right->type->spelling());
    if (is_ordering(op) && left->type == right->type && has_string)
      error.note("write String.CompareOrdinal(a, b) " + std::string(spelling(op)) + " 0");
    if (has_string && (left->type->kind == Type::kChar || right->type->kind == Type::kChar)) {
      error.note("single quotes make a char; a string takes double quotes");
    } else if (has_string &&
               (left->type->core()->kind == Type::kDateTime || right->type->core()->kind == Type::kDateTime)) {
      error.note("write a date as DateTime.Parse(\"2020-01-31\") or new DateTime(2020, 1, 31)");
    }
    return make_error(span);
  };
  if (left->type->kind == Type::kVoid || right->type->kind == Type::kVoid) return or_error(nullptr);

  if (op == kAnd || op == kOr) {
    const ExprList both = {conversions_.implicit(left, boolean), conversions_.implicit(right, boolean)};
    return std::ranges::any_of(both, failed) ? make_error(span)
                                             : make(op == kAnd ? Op::kAnd : Op::kOr, boolean, span, both);
  }
  if (op == kCoalesce) return or_error(coalesce(left, right));
  if (op == kEqual || op == kNotEqual) {
    const ExprPtr equal = or_error(equality(left, right, span));
    return op == kEqual || failed(equal) ? equal : make(Op::kNot, boolean, span, {equal});
  }
  if (op == kAdd && has_string) {
    const ExprList both = {to_text(left), to_text(right)};
    return std::ranges::any_of(both, failed) ? make_error(span)
                                             : make(Op::kConcat, Type::of(Type::kString), span, both);
  }
  if (left->type->kind == Type::kNull && right->type->is_value_type())
    return binary(op, make_default(right->type->or_null(), left->span), right, span);
  if (right->type->kind == Type::kNull && left->type->is_value_type())
    return binary(op, left, make_default(left->type->or_null(), right->span), span);
  if ((op == kBitAnd || op == kBitOr) && left->type->core() == boolean && right->type->core() == boolean &&
      (left->type != boolean || right->type != boolean)) {
    return three_valued(op, left, right);
  }
  return conversions_.lift(
      {left, right}, [&](const ExprList& core) { return or_error(binary_on_values(op, core[0], core[1], span)); },
      is_ordering(op) ? make_bool(false, span) : nullptr);
}

ExprPtr ExpressionChecker::check_node(const ast::Binary& node, Span span) {
  const ExprPtr left = value(*node.left);
  return binary(node.op, left, value(*node.right), span);
}

}  // namespace usql::check

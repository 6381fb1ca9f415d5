// Operators and conversions on primitives, with the results that .NET Framework gives on x86-64.
#include <cmath>

#include "codegen/expressions/emitter.h"

namespace usql::codegen {
namespace {

using ir::Operation;
using ir::Sign;

Sign sign_of(TypeRef type) { return type->is_signed() ? Sign::kSigned : Sign::kUnsigned; }

Operation operation_of(BinaryOperator op) {
  using enum ir::Operation;
  constexpr Operation kOperations[] = {kMultiply,   kDivide, kRemainder, kAdd,       kSubtract,     kShiftLeft,
                                       kShiftRight, kLess,   kGreater,   kLessEqual, kGreaterEqual, kEqual,
                                       kNotEqual,   kAnd,    kXor,       kOr};
  return kOperations[static_cast<size_t>(op)];
}

ir::Value lowest(ir::Builder& b, ir::Type type) { return b.constant(type, uint64_t{1} << (8 * ir::size_of(type) - 1)); }

// Whether a double, cut to a whole number, is in the range of an integer type.
ir::Value fits(ir::Builder& b, ir::Value real, uint32_t bits, Sign sign) {
  const double end = std::ldexp(1.0, static_cast<int>(sign == Sign::kSigned ? bits - 1 : bits));
  const double least = sign == Sign::kSigned ? -end : 0;
  const double below = std::min(least - 1, std::nextafter(least, -INFINITY));
  return (real > b.real(real.type, below)) & (real < b.real(real.type, end));
}

}  // namespace

ir::Value Emitter::divide(const Expr& node, ir::Value left, ir::Value right) {
  frame_.fail_if(right.equals(0), rt::Fault::kDivideByZero, node.span);
  if (node.type->is_signed())
    frame_.fail_if(right.equals(-1) & left.equals(lowest(b_, left.type)), rt::Fault::kOverflow, node.span);
  return left.apply(operation_of(node.binary), right, sign_of(node.type));
}

ir::Value Emitter::binary(const Expr& node, ir::Value left, ir::Value right) {
  TypeRef type = node.operands[0]->type;
  const Operation operation = operation_of(node.binary);
  if ((operation == Operation::kDivide || operation == Operation::kRemainder) && !type->is_real())
    return divide(node, left, right);
  if (operation == Operation::kShiftLeft || operation == Operation::kShiftRight)
    right = right.to(left.type) & (8 * type->size() - 1);
  if (!node.checked) return left.apply(operation, right, sign_of(type));
  const auto [result, overflowed] = b_.apply_checked(operation, left, right, sign_of(type));
  frame_.fail_if(overflowed, rt::Fault::kOverflow, node.span);
  return result;
}

// Out of range, the processor's conversion to int or long gives the lowest value, and narrower types take its low bits.
ir::Value Emitter::truncate_real(const Expr& node, ir::Value value) {
  TypeRef type = node.type;
  const ir::Type target = layout_of(type)[0].type;
  const ir::Value real = value.to(ir::Type::kF64);
  const ir::Value is_in_range = fits(b_, real, 8 * type->size(), sign_of(type));
  if (node.checked) frame_.fail_if(!is_in_range, rt::Fault::kOverflow, node.span);
  const ir::Type through = type->size() == 8 || type->kind == Type::kUInt ? ir::Type::kI64 : ir::Type::kI32;
  const ir::Value whole = b_.select(fits(b_, real, 8 * ir::size_of(through), Sign::kSigned),
                                    real.to(through, Sign::kSigned), lowest(b_, through));
  return type->kind == Type::kULong ? b_.select(is_in_range, real.to(target, Sign::kUnsigned), whole)
                                    : whole.to(target);
}

ir::Value Emitter::convert(const Expr& node, ir::Value value) {
  TypeRef from = node.operands[0]->type;
  TypeRef to = node.type;
  if (from->is_real() && !to->is_real()) return truncate_real(node, value);
  const ir::Value result = value.to(layout_of(to)[0].type, sign_of(from));
  if (node.checked && !to->is_real()) {
    const ir::Value before = value.to(ir::Type::kI64, sign_of(from));
    ir::Value changed = before.differs(result.to(ir::Type::kI64, sign_of(to)));
    if (from->is_signed() != to->is_signed()) changed = changed | (before < 0);
    frame_.fail_if(changed, rt::Fault::kOverflow, node.span);
  }
  return result;
}

}  // namespace usql::codegen

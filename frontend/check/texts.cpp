// Values as text. An interpolated string becomes a concatenation, and so does a String.Format that could be one.
#include "frontend/check/expressions.h"
#include "stdlib/text/composite_format.h"

namespace usql::check {

ExprPtr ExpressionChecker::to_text(const ExprPtr& value, const ExprPtr& format) {
  TypeRef string = Type::of(Type::kString);
  if (value->type == string || value->type->kind == Type::kNull || failed(value)) {
    return conversions_.implicit(value, string);
  }
  const auto print = [&](const ExprPtr& present) {
    if (!format) return call_method(present, "ToString", {}, value->span);
    Operands operands = operands_of({present, format});
    if (ExprPtr text = try_overloads(candidates(present->type, "ToString", true), operands, value->span)) return text;
    const ExprPtr hole = make_string("{0:" + *format->constant.text + "}", format->span);
    return call_static("System.String", "Format", {hole, present}, value->span);
  };
  if (!value->type->accepts_null()) return print(value);
  return conversions_.with_value(value, [&](const ExprPtr& held) {
    const ExprPtr text = print(make_core(held));
    return failed(text) ? text
                        : make_conditional(make_test(Op::kIsNull, {held}), make_default(string, value->span), text);
  });
}

ExprPtr ExpressionChecker::aligned(const ExprPtr& text, int64_t width, Span span) {
  if (width == 0 || failed(text)) return text;
  return call_method(make(Op::kConcat, Type::of(Type::kString), span, {text}), width < 0 ? "PadRight" : "PadLeft",
                     {make_integer(Type::of(Type::kInt), std::abs(width), span)}, span);
}

ExprPtr ExpressionChecker::check_node(const ast::InterpolatedString& node, Span span) {
  ExprList parts;
  for (const ast::InterpolatedString::Part& part : node.parts) {
    if (!part.text.empty()) parts.push_back(make_string(part.text, span));
    if (!part.value) continue;
    ExprPtr text = to_text(value(*part.value), part.format ? make_string(*part.format, span) : nullptr);
    if (part.alignment) {
      const ExprPtr width = context_.evaluate_constant(value_as(*part.alignment, Type::of(Type::kInt)), "an alignment");
      if (!width) return make_error(span);
      text = aligned(text, *integer_value(*width), span);
    }
    if (failed(text)) return text;
    parts.push_back(text);
  }
  return make(Op::kConcat, Type::of(Type::kString), span, std::move(parts));
}

ExprPtr ExpressionChecker::try_concatenation(const ExprPtr& call) {
  const cxx::Member& called = *call->callee.member;
  if (called.owner != "System.String" || called.name != "Format" || call->operands.size() != 2) return nullptr;
  const Expr& format = *call->operands[0];
  const Expr& arguments = *call->operands[1];
  if (format.op != Op::kConstant || !format.constant.text || arguments.op != Op::kNewArray) return nullptr;
  std::vector<CompositeFormat::Item> items;
  try {
    items = CompositeFormat(*format.constant.text, 0).items;
  } catch (const std::exception&) {
    return nullptr;
  }
  if (items.size() != arguments.operands.size() + 1) return nullptr;
  ExprList parts;
  for (int32_t index = 0; const CompositeFormat::Item& item : items) {
    if (item.before.view().size != 0) parts.push_back(make_string(std::string(item.before.view().view()), call->span));
    if (item.index < 0) break;
    const ExprPtr& boxed = arguments.operands[index];
    if (item.index != index++ || boxed->op != Op::kBox) return nullptr;
    const ExprPtr& argument = boxed->operands[0];
    const Type::Kind kind = argument->type->core()->kind;
    if (kind > Type::kString) return nullptr;
    const bool is_formatted = item.format.view().size != 0 && kind != Type::kBool && kind != Type::kChar;
    const ExprPtr its_format = is_formatted ? make_string(std::string(item.format.view().view()), call->span) : nullptr;
    parts.push_back(aligned(to_text(argument, its_format), item.width, call->span));
  }
  return make(Op::kConcat, call->type, call->span, std::move(parts));
}

}  // namespace usql::check

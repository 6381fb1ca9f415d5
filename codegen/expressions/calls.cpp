// Calls of library members and code-behind, through the thunks that frontend/cxx/declarations.h describes.
#include <algorithm>
#include <stdexcept>

#include "codegen/expressions/emitter.h"

namespace usql::codegen {
namespace {

using cxx::Passing;

void flatten_concat(const ExprPtr& expression, ExprList& parts) {
  if (expression->op != Op::kConcat) return parts.push_back(expression);
  for (const ExprPtr& operand : expression->operands) flatten_concat(operand, parts);
}

ir::Value spill_pair(ir::Builder& b, ir::Value first, ir::Value second) {
  const ir::Value pair = b.stack(2 * sizeof(void*));
  b.store(pair, first);
  b.store(pair + sizeof(void*), second);
  return pair;
}

}  // namespace

Datum call_member(Frame& frame, const Signature& callee, const std::vector<Datum>& arguments) {
  return Emitter(frame, {}, true).call_thunk(callee, nullptr, [&](size_t index) { return arguments[index].spill(); });
}

Datum Emitter::call_thunk(const Signature& callee, const Expr* call, const std::function<ir::Value(size_t)>& argument,
                          ir::Value yield) {
  const cxx::Member& member = *callee.member;
  std::vector<ir::Value> pointers = {b_.stack(sizeof(Slot))};
  std::optional<size_t> memo;
  bool keys_are_fixed = true;
  size_t next = 0;
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const cxx::Parameter& parameter = member.parameters[i];
    if (parameter.is_key && call) keys_are_fixed &= frame_.unit.traits(call->operands[next]).is_invariant();
    if (parameter.passing == Passing::kMemo) memo = pointers.size();
    pointers.push_back(is_operand(parameter)                  ? argument(next++)
                       : parameter.passing == Passing::kArena ? frame_.arena()
                       : parameter.passing == Passing::kTypeOf
                           ? spill_pair(b_, type_info(callee.parameters[i]), b_.null())
                           : yield);
  }
  if (memo) pointers[*memo] = spill_pair(b_, frame_.local(frame_.unit.memo_offset(*call)), b_.boolean(keys_are_fixed));
  if (call && member.can_throw) frame_.set_site(call->span);
  b_.call(member.is_user_code ? frame_.unit.user_thunk(member, callee.parameters.size()) : member.symbol,
          member.is_user_code ? ir::Origin::kModule : ir::Origin::kLibrary, ir::Type::kVoid, pointers);
  return load(b_, callee.is_iterator() ? Type::of(Type::kBool) : callee.result, pointers[0]);
}

ir::Value Emitter::argument(const Expr& call, size_t index, Passing passing) {
  const ExprPtr& operand = call.operands[index];
  if (passing == Passing::kOut) return address_of(*operand);
  if (passing == Passing::kEach) return each(operand).spill();
  // Bytes must be padded, which the stack is not.
  const bool on_stack = passing == Passing::kParams && operand->op == Op::kNewArray && !operand->type->is_bytes() &&
                        !should_hoist(operand);
  // A table that is only looked at can be shared, whatever else the expression changes.
  const bool is_only_read =
      passing == Passing::kSelf && !call.callee.member->is_impure &&
      (call.type->is_value_type() || call.type->kind == Type::kString) && !call.callee.has(Passing::kOut) &&
      frame_.unit.traits(operand).is_invariant() &&
      std::ranges::none_of(call.operands, [](const ExprPtr& each) { return each->type->kind == Type::kFunc; });
  const bool shared_before = std::exchange(may_share_, may_share_ || is_only_read);
  const Datum value = on_stack ? new_array(*operand, true) : emit(operand);
  may_share_ = shared_before;
  if (value.type->kind == Type::kFunc) frame_.fail_if(value.is_null(), rt::Fault::kNullArgument, call.span);
  return value.spill();
}

Datum Emitter::call_with(const Expr& node, ir::Value yield) {
  std::vector<Passing> passings;
  for (const cxx::Parameter& parameter : node.callee.member->parameters) {
    if (is_operand(parameter)) passings.push_back(parameter.passing);
  }
  std::vector<ir::Value> arguments;
  for (size_t i = 0; i < node.operands.size(); ++i) arguments.push_back(argument(node, i, passings[i]));
  // C# evaluates the arguments before it looks at the object.
  if (node.callee.needs_object() && node.operands[0]->type->accepts_null()) {
    frame_.fail_if(load(b_, node.operands[0]->type, arguments[0]).is_null(),
                   node.callee.member->name == "GetEnumerator" ? rt::Fault::kNullArgument : rt::Fault::kNullReference,
                   node.span);
  }
  return call_thunk(node.callee, &node, [&](size_t index) { return arguments[index]; }, yield);
}

Datum Emitter::call(const ExprPtr& expression) {
  if (!expression->callee.is_iterator()) return call_with(*expression, {});
  const Signature to_array = frame_.unit.library.require(kEnumerable, "ToArray", 1, expression->type->arguments);
  return {expression->type, call_thunk(to_array, nullptr, [&](size_t) { return each(expression).spill(); }).parts};
}

Datum Emitter::concat(const Expr& node) {
  Expr parts{.op = Op::kNewArray, .type = Type::collection(Type::kArray, node.type)};
  for (const ExprPtr& operand : node.operands) flatten_concat(operand, parts.operands);
  for (const Signature& candidate : frame_.unit.library.members(node.type, "Concat")) {
    if (candidate.parameters.back() != parts.type) continue;
    const Datum array = new_array(parts, true);
    frame_.set_site(node.span);
    return call_member(frame_, candidate, {array});
  }
  throw std::logic_error("the standard library lacks String.Concat");
}

Datum Emitter::invoke(const Expr& node) {
  const Datum function = emit(node.operands[0]);
  std::vector<ir::Value> pointers = {function.parts[1], b_.stack(sizeof(Slot))};
  for (size_t i = 1; i < node.operands.size(); ++i) pointers.push_back(emit(node.operands[i]).spill());
  frame_.fail_if(function.is_null(), rt::Fault::kNullReference, node.span);
  b_.call(function.scalar(), ir::Type::kVoid, pointers);
  return load(b_, node.type, pointers[1]);
}

}  // namespace usql::codegen

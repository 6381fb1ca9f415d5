#include "frontend/typed/expression.h"

#include <algorithm>
#include <bit>
#include <map>

namespace usql {
namespace {

ExprPtr make_words(TypeRef type, uint64_t word, Span span) {
  return make({.op = Op::kConstant, .type = type, .span = span, .constant = {.words = {word}}});
}

bool is_comparison(BinaryOperator binary) {
  return binary >= BinaryOperator::kLess && binary <= BinaryOperator::kNotEqual;
}

bool equivalent(const Expr& left, const Expr& right, std::map<uint32_t, uint32_t>& renamed) {
  if (left.op != right.op || left.type != right.type || left.binary != right.binary || left.checked != right.checked ||
      left.subject != right.subject || left.constant != right.constant || left.callee != right.callee ||
      left.caught != right.caught || left.operands.size() != right.operands.size() ||
      left.locals.size() != right.locals.size()) {
    return false;
  }
  for (size_t i = 0; i < left.locals.size(); ++i) renamed[left.locals[i].id] = right.locals[i].id;
  if (left.op == Op::kBlock) renamed[left.id] = right.id;
  const bool is_renamed = left.op == Op::kLocal || left.op == Op::kBreak || left.op == Op::kBlock;
  if ((is_renamed && renamed.contains(left.id) ? renamed[left.id] : left.id) != right.id) return false;
  return std::ranges::equal(left.operands, right.operands,
                            [&](const ExprPtr& a, const ExprPtr& b) { return equivalent(*a, *b, renamed); });
}

using Columns = std::set<ColumnId>;

// Adds the columns that cannot be null once `test` has given `outcome`.
void add_present(const Expr& test, bool outcome, Columns& present) {
  if (test.op == Op::kNot) return add_present(*test.operands[0], !outcome, present);
  if (test.op == (outcome ? Op::kAnd : Op::kOr)) {
    for (const ExprPtr& term : test.operands) add_present(*term, outcome, present);
  }
  const bool holds_for_null =
      test.op == Op::kIsNull || (test.op == Op::kCall && test.callee.member->owner == "System.String" &&
                                 test.callee.member->name.starts_with("IsNullOr"));
  if (holds_for_null && !outcome && test.operands[0]->op == Op::kColumn) present.insert(test.operands[0]->id);
}

// What is known where the operand with this index runs.
Columns present_at(const Expr& node, size_t index, Columns present) {
  if (index != 0 && (node.op == Op::kAnd || node.op == Op::kOr || node.op == Op::kConditional))
    add_present(*node.operands[0], node.op != Op::kOr && index == 1, present);
  return present;
}

bool may_be_null(const Expr& value, const Columns& present) {
  if (!value.type->accepts_null()) return false;
  switch (value.op) {
    case Op::kConstant: return !value.constant.text;
    case Op::kColumn: return !present.contains(value.id);
    case Op::kConcat:
    case Op::kNewArray:
    case Op::kWrap: return false;
    case Op::kConditional:
      return may_be_null(*value.operands[1], present_at(value, 1, present)) ||
             may_be_null(*value.operands[2], present_at(value, 2, present));
    // No string member of a string gives null.
    case Op::kCall: return value.callee.member->owner != "System.String" || !value.callee.has(cxx::Passing::kSelf);
    default: return true;
  }
}

bool call_can_throw(const Expr& call, const Columns& present) {
  const auto is_doubtful = [&](const ExprPtr& operand) { return may_be_null(*operand, present); };
  if (call.callee.member->throws_only_for_null) return std::ranges::any_of(call.operands, is_doubtful);
  return call.callee.member->can_throw || call.callee.has(cxx::Passing::kEach) ||
         (call.callee.needs_object() && is_doubtful(call.operands[0]));
}

bool node_can_throw(const Expr& node, const Columns& present) {
  switch (node.op) {
    case Op::kBinary:
      if ((node.binary == BinaryOperator::kDivide || node.binary == BinaryOperator::kRemainder) &&
          !node.type->is_real()) {
        return integer_value(*node.operands[1]).value_or(0) <= 0;
      }
      return node.checked;
    case Op::kNegate:
    case Op::kConvert:
    case Op::kUnwrap: return node.checked;
    case Op::kCall: return call_can_throw(node, present);
    case Op::kUnbox:
    case Op::kInvoke:
    case Op::kAllocateArray:
    case Op::kElement:
    case Op::kField:
    case Op::kFileFact:
    case Op::kCatalogStep:
    case Op::kLoop:
    case Op::kThrow: return true;
    default: return false;
  }
}

bool can_throw(const Expr& node, const Columns& present) {
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (can_throw(*node.operands[i], present_at(node, i, present))) return true;
  }
  return node_can_throw(node, present);
}

}  // namespace

ExprPtr make(Expr expression) { return std::make_shared<const Expr>(std::move(expression)); }

ExprPtr make(Op op, TypeRef type, Span span, ExprList operands, uint32_t id) {
  return make({.op = op, .type = type, .span = span, .operands = std::move(operands), .id = id});
}

ExprPtr make_error(Span span) { return make_default(Type::of(Type::kError), span); }

ExprPtr make_default(TypeRef type, Span span) { return make_words(type, 0, span); }

ExprPtr make_integer(TypeRef type, int64_t value, Span span) {
  if (type->is_real()) return make_real(type, static_cast<double>(value), span);
  const uint64_t mask = type->size() >= 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * type->size())) - 1;
  return make_words(type, static_cast<uint64_t>(value) & mask, span);
}

ExprPtr make_real(TypeRef type, double value, Span span) {
  const bool is_float = type->kind == Type::kFloat;
  return make_words(
      type, is_float ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value), span);
}

ExprPtr make_string(std::string text, Span span) {
  return make(
      {.op = Op::kConstant, .type = Type::of(Type::kString), .span = span, .constant = {.text = std::move(text)}});
}

ExprPtr make_bool(bool value, Span span) { return make_words(Type::of(Type::kBool), value ? 1 : 0, span); }

ExprPtr make_call(Signature callee, ExprList operands, Span span) {
  TypeRef result = callee.result;
  return make(
      {.op = Op::kCall, .type = result, .span = span, .operands = std::move(operands), .callee = std::move(callee)});
}

ExprPtr make_binary(BinaryOperator binary, ExprPtr left, ExprPtr right, Span span, bool checked) {
  TypeRef type = is_comparison(binary) ? Type::of(Type::kBool) : left->type;
  return make({.op = Op::kBinary,
               .type = type,
               .span = span,
               .operands = {std::move(left), std::move(right)},
               .binary = binary,
               .checked = checked && type->is_integer()});
}

ExprPtr make_conditional(ExprPtr condition, ExprPtr then, ExprPtr otherwise) {
  const Span span = condition->span;
  TypeRef type = then->type;
  return make(Op::kConditional, type, span, {std::move(condition), std::move(then), std::move(otherwise)});
}

ExprPtr make_test(Op op, ExprList operands) {
  const Span span = operands[0]->span;
  if (op == Op::kIsNull && !operands[0]->type->accepts_null()) return make_bool(false, span);
  return make(op, Type::of(Type::kBool), span, std::move(operands));
}

ExprPtr make_nullable(ExprPtr value) {
  if (value->type->accepts_null()) return value;
  return make(Op::kWrap, value->type->or_null(), value->span, {value});
}

ExprPtr make_core(ExprPtr value) {
  if (value->type->kind != Type::kNullable) return value;
  return value->op == Op::kWrap ? value->operands[0] : make(Op::kUnwrap, value->type->core(), value->span, {value});
}

ExprPtr make_chain(Op op, std::span<const ExprPtr> terms) {
  if (terms.empty()) return make_bool(op == Op::kAnd, {});
  if (terms.size() == 1) return terms[0];
  const size_t half = terms.size() / 2;
  return make_test(op, {make_chain(op, terms.first(half)), make_chain(op, terms.subspan(half))});
}

std::optional<int64_t> integer_value(const Expr& expression) {
  if (expression.op != Op::kConstant || !expression.type->is_primitive() || expression.type->is_real()) return {};
  const auto value = static_cast<int64_t>(expression.constant.words[0]);
  if (!expression.type->is_signed()) return value < 0 ? std::nullopt : std::optional(value);
  const uint32_t unused = 64 - 8 * expression.type->size();
  return (value << unused) >> unused;
}

ExprPtr rewrite(const ExprPtr& expression, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expression)) return replacement;
  ExprList operands;
  for (const ExprPtr& operand : expression->operands) operands.push_back(rewrite(operand, replace));
  if (operands == expression->operands) return expression;
  Expr copy = *expression;
  copy.operands = std::move(operands);
  return make(std::move(copy));
}

bool any_node(const Expr& expression, const std::function<bool(const Expr&)>& test) {
  return test(expression) ||
         std::ranges::any_of(expression.operands, [&](const ExprPtr& operand) { return any_node(*operand, test); });
}

void collect_columns(const Expr& expression, std::set<ColumnId>& columns) {
  if (expression.op == Op::kColumn) columns.insert(expression.id);
  for (const ExprPtr& operand : expression.operands) collect_columns(*operand, columns);
}

std::vector<Local> free_locals(const Expr& expression) {
  std::vector<Local> locals;
  std::set<uint32_t> known;
  any_node(expression, [&](const Expr& node) {
    for (const Local& local : node.locals) known.insert(local.id);
    if (node.op == Op::kLocal && known.insert(node.id).second) locals.push_back({node.id, node.type});
    return false;
  });
  return locals;
}

void split_conjuncts(const ExprPtr& expression, ExprList& conjuncts) {
  if (expression->op != Op::kAnd) return conjuncts.push_back(expression);
  for (const ExprPtr& operand : expression->operands) split_conjuncts(operand, conjuncts);
}

bool equivalent(const Expr& left, const Expr& right) {
  std::map<uint32_t, uint32_t> renamed;
  return equivalent(left, right, renamed);
}

bool can_throw(const Expr& expression) { return can_throw(expression, {}); }

bool reaches_end(const Expr& statement) {
  const auto reaches = [](const ExprPtr& operand) { return reaches_end(*operand); };
  const auto leaves = [&](const Expr& node) { return node.op == Op::kBreak && node.id == statement.id; };
  switch (statement.op) {
    case Op::kReturn:
    case Op::kThrow:
    case Op::kBreak:
    case Op::kLoop: return false;
    case Op::kConditional: return reaches(statement.operands[1]) || reaches(statement.operands[2]);
    case Op::kTry: return std::ranges::any_of(statement.operands, reaches);
    case Op::kBlock:
      return std::ranges::all_of(statement.operands, reaches) || (statement.id != 0 && any_node(statement, leaves));
    default: return true;
  }
}

bool is_pure_node(const Expr& expression) {
  if (expression.op == Op::kAssign) return expression.operands[0]->op == Op::kLocal;
  if (expression.op != Op::kCall) return true;
  return (expression.initializes || !expression.callee.member->is_impure) && !expression.callee.member->is_user_code;
}

bool is_pure(const Expr& expression) { return !any_node(expression, std::not_fn(is_pure_node)); }

}  // namespace usql

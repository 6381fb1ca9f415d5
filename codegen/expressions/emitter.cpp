// The dispatch over an expression's nodes, control flow, and the hoisting of what is the same for every row.
#include "codegen/expressions/emitter.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/abi/keys.h"

namespace usql::codegen {
namespace {

// Plain logic over start-up values, as in the guards of IFs. It is not worth a branch, and the optimiser's time grows
// with the square of a function's branches.
bool is_settled_test(const Expr& test) {
  return !any_node(test, [](const Expr& node) {
    return !node.type->is_primitive() || node.op == Op::kColumn || node.op == Op::kLocal || node.op > Op::kOr;
  }) && !can_throw(test);
}

}  // namespace

void Row::house(ColumnId column, const Home& home, std::function<void()> fill) {
  defer(column, [home, fill = std::move(fill)] {
    if (fill) fill();
    return home.value();
  });
  cells_[column]->home = home;
}

Datum Row::get(ColumnId column) const {
  Cell& cell = *cells_.at(column);
  if (cell.home || cell.is_repeated) return cell.compute();
  if (cell.compute) cell.value = std::exchange(cell.compute, nullptr)();
  return cell.value;
}

std::vector<Datum> Row::get(const plan::Columns& columns) const {
  std::vector<Datum> values;
  for (ColumnId column : columns) values.push_back(get(column));
  return values;
}

Datum evaluate(Frame& frame, const ExprPtr& expression, const Row& row) {
  // The expression may read a column on one branch only, and later code must find it computed all the same.
  std::set<ColumnId> columns;
  collect_columns(*expression, columns);
  for (ColumnId column : columns) row.get(column);
  return Emitter(frame, row, !frame.unit.traits(expression).mutates).emit(expression);
}

ir::Value equal(ir::Builder& b, const Datum& left, const Datum& right, bool as_keys) {
  TypeRef type = left.type;
  if (type->kind == Type::kNullable)
    return left.parts.back().equals(right.parts.back()) & equal(b, left.core(), right.core(), as_keys);
  const bool is_plain = (type->is_primitive() && !(as_keys && type->is_real())) || !type->is_scalar();
  return is_plain ? left.scalar().equals(right.scalar())
                  : b.call(USQL_HELPER(usql_key_equal), scalar_type(type), left.spill(), right.spill());
}

Datum Emitter::emit(const ExprPtr& expression) {
  const ir::PlaceScope place = frame_.at(expression->span);
  return should_hoist(expression) ? hoisted(expression) : emit_node(expression);
}

bool Emitter::should_hoist(const ExprPtr& expression) {
  TypeRef type = expression->type;
  if (b_.heat() == ir::Heat::kCold || expression->op == Op::kConstant || expression->initializes ||
      type->kind == Type::kVoid || type->kind == Type::kFunc ||
      !(may_share_ || type->is_value_type() || type->kind == Type::kString)) {
    return false;
  }
  // Better than hoisted: the optimiser can see into a table of constants, and into `int.MaxValue`.
  const auto is_literal = [](const ExprPtr& item) {
    return (item->op == Op::kWrap ? item->operands[0] : item)->op == Op::kConstant;
  };
  if (expression->op == Op::kNewArray && std::ranges::all_of(expression->operands, is_literal)) return false;
  if (expression->op == Op::kRetype ||
      (expression->op == Op::kCall && expression->operands.empty() && type->is_value_type()))
    return false;
  const Unit::Traits& traits = frame_.unit.traits(expression);
  return traits.is_costly && traits.is_invariant();
}

// Each worker computes the value when it first gets here, so an exception still comes only if some row does.
Datum Emitter::hoisted(const ExprPtr& expression) {
  Unit& unit = frame_.unit;
  constexpr size_t kFlag = sizeof(Slot);
  if (!unit.hoisted.contains(expression)) {
    const uint64_t offset = unit.allocate_locals(kFlag + 1);
    const ir::Symbol compute = unit.define("usql.constant", ir::Heat::kCold, ir::Type::kVoid, 0, [&](Frame& frame) {
      evaluate(frame, expression).store(frame.local(offset));
      frame.b.store(frame.local(offset + kFlag), frame.b.boolean(true));
    });
    unit.hoisted[expression] = {compute, offset};
  }
  const auto [compute, offset] = unit.hoisted[expression];
  b_.if_(
      !b_.load(ir::Type::kBool, frame_.local(offset + kFlag)),
      [&] { b_.call(b_.address(compute), ir::Type::kVoid, {frame_.worker}); }, ir::Odds::kUnlikely);
  return load(b_, expression->type, frame_.local(offset));
}

Datum Emitter::choose(TypeRef type, ir::Value condition, const std::function<Datum()>& then,
                      const std::function<Datum()>& otherwise) {
  const ir::Value result = b_.stack(type->size());
  const auto take = [&](const std::function<Datum()>& branch) {
    const Datum value = branch();
    if (type->kind != Type::kVoid) value.store(result);
  };
  b_.if_(condition, [&] { take(then); }, [&] { take(otherwise); });
  return load(b_, type, result);
}

Datum Emitter::block(const Expr& node) {
  for (const Local& local : node.locals) locals_[local.id] = new_slot(b_);
  Datum last{node.type, {}};
  b_.block([&](ir::Label exit) {
    if (node.id != 0) labels_[node.id] = exit;
    for (const ExprPtr& step : node.operands) last = emit(step);
  });
  return node.type->kind == Type::kVoid ? Datum{node.type, {}} : last;
}

void Emitter::attempt(const Expr& node) {
  ir::Data types;
  for (const std::string& type : node.caught) types.pointers[types.append(nullptr)] = b_.module().text(type);
  types.append(nullptr);
  b_.try_([&] { emit(node.operands[0]); },
          [&](ir::Value exception) {
            const ir::Value chosen = b_.call(USQL_HELPER(usql_catch), exception, b_.module().constant(types));
            for (size_t i = 0; i < node.caught.size(); ++i)
              b_.if_(chosen.equals(i), [&] { emit(node.operands[1 + i]); });
          });
}

ir::Value Emitter::address_of(const Expr& target) {
  if (target.op == Op::kLocal) return locals_.at(target.id);
  const Datum holder = emit(target.operands[0]);
  if (target.op == Op::kField) {
    frame_.fail_if(holder.is_null(), rt::Fault::kNullReference, target.span);
    return holder.scalar() + target.id * sizeof(Slot);
  }
  const ir::Value index = emit(target.operands[1]).scalar();
  frame_.fail_if(holder.is_null(), rt::Fault::kNullReference, target.span);
  frame_.fail_if(index.apply(ir::Operation::kGreaterEqual, holder.size(), ir::Sign::kUnsigned),
                 rt::Fault::kIndexOutOfRange, target.span);
  return holder.scalar() + index * target.type->size();
}

Datum Emitter::emit_node(const ExprPtr& expression) {
  const Expr& node = *expression;
  TypeRef type = node.type;
  const auto operand = [&](size_t index) { return emit(node.operands[index]); };
  const auto later = [&](size_t index) { return [&, index] { return operand(index); }; };
  const auto result = [&](ir::Value value) { return Datum{type, {value}}; };
  switch (node.op) {
    case Op::kConstant: return constant_of(b_, type, node.constant);
    case Op::kColumn: return row_.get(node.id);
    case Op::kVariable: return load(b_, type, b_.address(frame_.unit.variable(node.id)));
    case Op::kLocal:
    case Op::kElement:
    case Op::kField: return load(b_, type, address_of(node));
    case Op::kNegate: {
      const ir::Value value = operand(0).scalar();
      if (node.checked)
        frame_.fail_if(
            b_.apply_checked(ir::Operation::kSubtract, b_.constant(value.type, 0), value, ir::Sign::kSigned).second,
            rt::Fault::kOverflow, node.span);
      return result(b_.negate(value));
    }
    case Op::kNot:
    case Op::kComplement: return result(!operand(0).scalar());
    case Op::kBinary:
    case Op::kEqual: {
      const Datum left = operand(0);
      const Datum right = operand(1);
      return result(node.op == Op::kEqual ? equal(b_, left, right, false)
                                          : binary(node, left.scalar(), right.scalar()));
    }
    case Op::kAnd:
    case Op::kOr: {
      const bool is_and = node.op == Op::kAnd;
      const ir::Value left = operand(0).scalar();
      if (is_settled_test(*node.operands[1]))
        return result(is_and ? left & operand(1).scalar() : left | operand(1).scalar());
      const auto decided = [&] { return result(b_.boolean(!is_and)); };
      return is_and ? choose(type, left, later(1), decided) : choose(type, left, decided, later(1));
    }
    case Op::kConditional: return choose(type, operand(0).scalar(), later(1), later(2));
    case Op::kConvert: return result(convert(node, operand(0).scalar()));
    case Op::kRetype: return {type, operand(0).parts};
    case Op::kWrap: return operand(0).widened(type);
    case Op::kUnwrap: {
      const Datum value = operand(0);
      if (node.checked) frame_.fail_if(value.is_null(), rt::Fault::kNoValue, node.span);
      return value.core();
    }
    case Op::kIsNull: return result(operand(0).is_null());
    case Op::kBox: return box(node);
    case Op::kUnbox: return unbox(node);
    case Op::kIsType: return result(operand(0).scalar().equals(type_info(node.subject)));
    case Op::kConcat: return concat(node);
    case Op::kCall: return call(expression);
    case Op::kLambda: return lambda(expression);
    case Op::kInvoke: return invoke(node);
    case Op::kNewArray: return new_array(node, false);
    case Op::kAllocateArray: return allocate_array(node);
    case Op::kNewRecord: return new_record(node);
    case Op::kBlock: return block(node);
    case Op::kMayMatch: {
      const Datum value = operand(0);
      return result(b_.call(USQL_HELPER(usql_key_may_match), frame_.unit.key_filter(node.id), scalar_type(value.type),
                            value.spill()));
    }
    case Op::kFileFact:
    case Op::kCatalogStep: throw std::logic_error("a question to the job is not the whole value of a variable");
    case Op::kAssign: {
      const Datum value = operand(1);
      value.store(address_of(*node.operands[0]));
      break;
    }
    case Op::kLoop: b_.loop([&] { operand(0); }); break;
    case Op::kBreak: b_.jump(labels_.at(node.id)); break;
    case Op::kTry: attempt(node); break;
    case Op::kReturn:
      if (const Datum value = node.operands.empty() ? Datum{} : operand(0); result_type_->kind != Type::kVoid)
        value.store(result_);
      b_.return_();
      break;
    case Op::kThrow: {
      if (const Datum message = operand(0); node.constant.text) {
        frame_.set_site(node.span);
        b_.call(USQL_HELPER(usql_throw), b_.module().text(*node.constant.text), message.spill());
      }
      b_.unreachable();
      break;
    }
  }
  return {type, {}};
}

}  // namespace usql::codegen

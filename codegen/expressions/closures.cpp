// Lambdas, and sequences that have not run yet, as the Func and Each of stdlib/core/generics.h.
//
// Each is a function of its own, with a record of pointers on its maker's stack. Nothing keeps a closure, so once
// the library member that takes it is inlined, the optimiser sees through the record and inlines the function too.
#include "codegen/expressions/emitter.h"

namespace usql::codegen {

Datum Emitter::closure(const ExprPtr& expression, ir::Type result, size_t pointers,
                       const std::function<void(Emitter&)>& body) {
  const std::vector<Local> locals = free_locals(*expression);
  std::set<ColumnId> columns;
  collect_columns(*expression, columns);
  std::vector<ir::Value> captures = {frame_.worker, frame_.arena()};
  for (const Local& local : locals) captures.push_back(locals_.at(local.id));
  for (ColumnId column : columns) captures.push_back(row_.get(column).spill());
  const ir::Value record = b_.stack(sizeof(void*) * captures.size());
  for (size_t i = 0; i < captures.size(); ++i) b_.store(record + sizeof(void*) * i, captures[i]);

  const bool is_cold = b_.heat() == ir::Heat::kCold;
  ir::Symbol& function = frame_.unit.closures[{expression, is_cold, may_share_}];
  if (!function.address) {
    function = b_.module().define("usql.closure", is_cold ? ir::Heat::kCold : ir::Heat::kInlined, result,
                                  std::vector(1 + pointers, ir::Type::kPtr), [&](ir::Builder& b) {
                                    size_t next = 0;
                                    const auto captured = [&] {
                                      return b.load(ir::Type::kPtr, b.parameter(0) + sizeof(void*) * next++);
                                    };
                                    const ir::Value worker = captured();
                                    Frame frame(frame_.unit, b, worker, captured());
                                    Row row;
                                    Emitter inner(frame, row, may_share_ && !frame_.unit.traits(expression).mutates);
                                    for (const Local& local : locals) inner.locals_[local.id] = captured();
                                    for (ColumnId column : columns)
                                      row.set(column, load(b, row_.get(column).type, captured()));
                                    body(inner);
                                  });
  }
  return {Type::of(Type::kObject), {b_.address(function), record}};
}

Datum Emitter::lambda(const ExprPtr& expression) {
  const Expr& node = *expression;
  Datum function = closure(expression, ir::Type::kVoid, 1 + node.locals.size(), [&](Emitter& inner) {
    inner.result_ = inner.b_.parameter(1);
    inner.result_type_ = node.type->arguments.back();
    for (size_t i = 0; i < node.locals.size(); ++i)
      inner.locals_[node.locals[i].id] = load(inner.b_, node.locals[i].type, inner.b_.parameter(2 + i)).spill();
    inner.emit(node.operands[0]);
  });
  return {node.type, std::move(function.parts)};
}

Datum Emitter::each(const ExprPtr& sequence) {
  return closure(sequence, ir::Type::kBool, 1, [&](Emitter& inner) { inner.iterate(sequence, inner.b_.parameter(1)); });
}

// The body of an Each: it returns whether `yield` took every element.
void Emitter::iterate(const ExprPtr& sequence, ir::Value yield) {
  if (sequence->op == Op::kRetype) return iterate(sequence->operands[0], yield);
  if (sequence->op == Op::kCall && sequence->callee.is_iterator())
    return b_.return_(call_with(*sequence, yield).scalar());
  const Datum array = emit(sequence);
  TypeRef element = array.type->arguments[0];
  frame_.fail_if(array.is_null(), rt::Fault::kNullArgument, sequence->span);
  const ir::Value code = b_.load(yield, USQL_FIELD(Yield<T0>, code));
  const ir::Value captures = b_.load(yield, USQL_FIELD(Yield<T0>, captures));
  b_.for_(array.size(), [&](ir::Value index) {
    const ir::Value item = load(b_, element, array.scalar() + index * element->size()).spill();
    b_.if_(!b_.call(code, ir::Type::kBool, {captures, item}), [&] { b_.return_(b_.boolean(false)); });
  });
  b_.return_(b_.boolean(true));
}

}  // namespace usql::codegen

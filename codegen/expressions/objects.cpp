// Arrays, anonymous objects and boxes.
#include "codegen/expressions/emitter.h"

namespace usql::codegen {
namespace {

// The elements as constant data, if they all are constants.
std::optional<ir::Data> table_of(ir::Module& module, const Expr& array) {
  TypeRef element = array.type->arguments[0];
  ir::Data table;
  for (const ExprPtr& operand : array.operands) {
    const Expr& item = operand->op == Op::kWrap ? *operand->operands[0] : *operand;
    if (item.op != Op::kConstant) return std::nullopt;
    const size_t offset = table.bytes.size();
    if (item.constant.text) {
      table.pointers[table.append(String{nullptr, item.constant.text->size()})] = module.text(*item.constant.text);
      continue;
    }
    table.append(item.constant.words);
    table.bytes.resize(offset + element->size());
    if (operand->op == Op::kWrap) table.bytes[offset + item.type->size()] = 1;
  }
  table.bytes.append(kPadding, '\0');
  return table;
}

}  // namespace

ir::Value Emitter::type_info(TypeRef type) { return b_.address(frame_.unit.type_info(type)); }

Datum Emitter::new_array(const Expr& node, bool on_stack) {
  const ir::Value count = b_.i64(std::ssize(node.operands));
  const std::optional<ir::Data> table = table_of(b_.module(), node);
  const ir::Value constants = table ? b_.address(b_.module().constant(*table)) : b_.null();
  if (table && may_share_ && b_.heat() != ir::Heat::kCold) return {node.type, {constants, count}};
  const size_t stride = node.type->arguments[0]->size();
  const size_t size = stride * node.operands.size();
  const ir::Value data = on_stack ? b_.stack(size) : b_.call(USQL_HELPER(usql_allocate), frame_.arena(), size);
  if (table) b_.copy(data, constants, size);
  for (size_t i = 0; !table && i < node.operands.size(); ++i) emit(node.operands[i]).store(data + i * stride);
  return {node.type, {data, count}};
}

Datum Emitter::allocate_array(const Expr& node) {
  const ir::Value count = emit(node.operands[0]).scalar();
  frame_.set_site(node.span);
  return {node.type,
          {b_.call(USQL_HELPER(usql_allocate_array), frame_.arena(), count, node.type->arguments[0]->size()), count}};
}

Datum Emitter::new_record(const Expr& node) {
  const ir::Value slots = b_.call(USQL_HELPER(usql_allocate), frame_.arena(), sizeof(Slot) * node.operands.size());
  for (size_t i = 0; i < node.operands.size(); ++i) emit(node.operands[i]).store(slots + i * sizeof(Slot));
  return {node.type, {slots}};
}

Datum Emitter::box(const Expr& node) {
  const Datum value = emit(node.operands[0]);
  const ir::Value place = b_.call(USQL_HELPER(usql_allocate), frame_.arena(), value.type->core()->size());
  value.core().store(place);
  const ir::Value is_null = value.is_null();
  return {node.type,
          {b_.select(is_null, b_.null(), type_info(value.type->core())), b_.select(is_null, b_.null(), place)}};
}

Datum Emitter::unbox(const Expr& node) {
  const Datum object = emit(node.operands[0]);
  if (!node.type->accepts_null()) frame_.fail_if(object.is_null(), rt::Fault::kNullReference, node.span);
  const auto unboxed = [&] {
    const ir::Value wanted = type_info(node.type->core());
    b_.if_(
        object.scalar().differs(wanted),
        [&] {
          frame_.set_site(node.span);
          b_.call(USQL_HELPER(usql_throw_invalid_cast), object.scalar(), wanted);
        },
        ir::Odds::kUnlikely);
    return load(b_, node.type->core(), object.parts[1]).widened(node.type);
  };
  return choose(node.type, object.is_null(), [&] { return default_of(b_, node.type); }, unboxed);
}

}  // namespace usql::codegen

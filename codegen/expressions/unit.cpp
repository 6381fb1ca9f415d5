#include "codegen/expressions/unit.h"

#include "runtime/abi/records.h"

namespace usql::codegen {
namespace {

TypeShape shape_of(TypeRef type) {
  if (type->has_array_layout()) return TypeShape::kArray;
  switch (type->kind) {
    case Type::kEnum: return TypeShape::kEnum;
    case Type::kNullable: return TypeShape::kNullable;
    case Type::kString: return TypeShape::kString;
    case Type::kSqlMap: return TypeShape::kMap;
    case Type::kAnonymous: return TypeShape::kAnonymous;
    default: return type->is_value_type() ? TypeShape::kPlain : TypeShape::kReference;
  }
}

// As Type.ToString() gives it.
std::string runtime_name(TypeRef type) {
  if (type->kind == Type::kArray) return runtime_name(type->arguments[0]) + "[]";
  std::string name = type->name;
  for (size_t i = 0; i < type->arguments.size(); ++i) {
    name += (i == 0 ? "`" + std::to_string(type->arguments.size()) + "[" : ",") + runtime_name(type->arguments[i]);
  }
  return type->arguments.empty() ? name : name + "]";
}

void append_pointer(ir::Data& data, ir::Symbol symbol) { data.pointers[data.append(nullptr)] = symbol; }

}  // namespace

Unit::Unit(ir::Module& its_module, const plan::Plan& its_plan, const Library& its_library, const ExprList& roots,
           ThunkNamer thunk_namer)
    : module(its_module), plan(its_plan), library(its_library), user_thunk(std::move(thunk_namer)) {
  for (const ExprPtr& root : roots) survey(*root);
  allocate_locals(sizeof(void*) * memos_.size());
}

void Unit::survey(const Expr& expression) {
  if (expression.op == Op::kCall && expression.callee.has(cxx::Passing::kMemo))
    memos_.emplace(&expression, memos_.size());
  if (expression.op == Op::kVariable && used_variables_.insert(expression.id).second) {
    const plan::Variable& variable = plan.variables[expression.id];
    survey(*variable.value);
    if (variable.guard) survey(*variable.guard);
  }
  for (const ExprPtr& operand : expression.operands) survey(*operand);
}

ir::Symbol Unit::define(const std::string& name, ir::Heat heat, ir::Type result, size_t pointers,
                        const std::function<void(Frame&)>& body) {
  return module.define(name, heat, result, std::vector(1 + pointers, ir::Type::kPtr), [&](ir::Builder& b) {
    const size_t arena =
        heat == ir::Heat::kCold ? offsetof(rt::WorkerState, lasting_arena) : offsetof(rt::WorkerState, row_arena);
    Frame frame(*this, b, b.parameter(0), b.parameter(0) + arena);
    body(frame);
  });
}

ir::Symbol Unit::variable(uint32_t id) {
  ir::Symbol& symbol = variables_[id];
  if (!symbol.address) symbol = module.zeroed(sizeof(Slot));
  return symbol;
}

ir::Symbol Unit::key_filter(uint32_t id) {
  ir::Symbol& symbol = key_filters_[id];
  if (!symbol.address) symbol = module.zeroed(sizeof(rt::KeyFilter));
  return symbol;
}

ir::Symbol Unit::type_info(TypeRef type) {
  if (const auto known = type_infos_.find(type); known != type_infos_.end()) return known->second;
  ir::Data arguments;
  ir::Data names;
  ir::Data values;
  for (TypeRef argument : type->arguments) append_pointer(arguments, type_info(argument));
  for (const std::string& field : type->fields) append_pointer(names, module.text(field));
  const cxx::TypeDeclaration* declaration = library.declaration_of(type);
  for (const cxx::Enumerator& enumerator : declaration ? declaration->enumerators : std::vector<cxx::Enumerator>{}) {
    append_pointer(names, module.text(enumerator.name));
    values.append(enumerator.value);
  }

  ir::Data info;
  info.append(TypeInfo{
      .size = type->size(),
      .shape = shape_of(type),
      .argument_count = type->arguments.size(),
      .field_count = names.pointers.size(),
      .is_common_integer = type->kind == Type::kChar || type->kind == Type::kInt || type->kind == Type::kLong});
  info.pointers = {
      {offsetof(TypeInfo, ops), module.external(declaration ? declaration->ops_symbol : cxx::kAnonymousOpsSymbol)},
      {offsetof(TypeInfo, name), module.text(runtime_name(type))},
      {offsetof(TypeInfo, arguments), module.constant(arguments)},
      {offsetof(TypeInfo, field_names), module.constant(names)},
      {offsetof(TypeInfo, field_values), module.constant(values)}};
  return type_infos_[type] = module.constant(info);
}

uint64_t Unit::allocate_locals(size_t size) {
  return std::exchange(locals_size_, locals_size_ + (size + 15) / 16 * 16);
}

const Unit::Traits& Unit::traits(const ExprPtr& expression) {
  if (const auto known = traits_.find(expression); known != traits_.end()) return known->second;
  const Expr& node = *expression;
  const bool is_impure = !is_pure_node(node);
  Traits own{
      .varies = node.op == Op::kColumn || is_impure,
      .is_costly = node.op == Op::kCall || node.op == Op::kConcat || node.op == Op::kNewArray || node.op == Op::kBox,
      .mutates = is_impure && !node.operands.empty() && (node.op != Op::kCall || !node.callee.member->is_user_code)};
  // A jump counts as a use of its label, and a return as one of its lambda's.
  constexpr uint32_t kReturnLabel = UINT32_MAX;
  if (node.op == Op::kLocal || node.op == Op::kBreak) own.free.insert(node.id);
  if (node.op == Op::kReturn) own.free.insert(kReturnLabel);
  for (const ExprPtr& operand : node.operands) {
    if (operand->op == Op::kConstant) continue;
    const Traits& inner = traits(operand);
    own.varies |= inner.varies;
    own.is_costly |= inner.is_costly;
    own.mutates |= inner.mutates;
    own.free.insert(inner.free.begin(), inner.free.end());
  }
  for (const Local& local : node.locals) own.free.erase(local.id);
  if (node.op == Op::kBlock && node.id != 0) own.free.erase(node.id);
  if (node.op == Op::kLambda) own.free.erase(kReturnLabel);
  return traits_[expression] = std::move(own);
}

Frame::Frame(Unit& its_unit, ir::Builder& builder, ir::Value its_worker, ir::Value its_arena)
    : unit(its_unit),
      b(builder),
      worker(its_worker),
      arena_(its_arena),
      locals_(b.load(worker, USQL_FIELD(rt::WorkerState, locals))) {}

ir::Value Frame::arena() {
  ++arena_uses_;
  return arena_;
}

void Frame::set_site(Span span) {
  if (span.end != 0) b.store(worker, USQL_FIELD(rt::WorkerState, site), unit.site(span));
}

void Frame::fail_if(ir::Value condition, rt::Fault fault, Span span) {
  b.if_(
      condition,
      [&] {
        set_site(span);
        b.rarely([&] { b.call(USQL_HELPER(usql_throw_fault), fault); });
        b.unreachable();
      },
      ir::Odds::kUnlikely);
}

void Frame::releasing(const ir::Builder::Body& body, bool always) {
  const ir::Value mark = b.stack(sizeof(Arena::Mark));
  b.call(USQL_HELPER(usql_arena_mark), arena_, mark);
  const size_t uses = arena_uses_;
  body();
  if (always || arena_uses_ != uses) b.call(USQL_HELPER(usql_arena_release), arena_, mark);
  arena_uses_ = uses;
}

}  // namespace usql::codegen

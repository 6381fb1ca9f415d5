#include "frontend/check/conversions.h"

#include <algorithm>

namespace usql::check {
namespace {

constexpr Message kNoConversion{"no-conversion", "expected a value of type '{}', but this is '{}'"};

bool widens(TypeRef from, TypeRef to) {
  if (!(from->is_integer() || from->kind == Type::kChar))
    return from->kind == Type::kFloat && to->kind == Type::kDouble;
  if (to->is_real()) return true;
  if (from->kind == Type::kChar && to->kind == Type::kUShort) return true;
  return to->is_integer() && to->size() > from->size() && (to->is_signed() || !from->is_signed());
}

bool fits(int64_t value, TypeRef type) { return integer_value(*make_integer(type, value, {})) == value; }

// C# converts an integer constant to any integer type that holds it, and zero to an enum.
ExprPtr convert_constant(const Expr& value, TypeRef to) {
  const std::optional<int64_t> number = value.type->is_integer() ? integer_value(value) : std::nullopt;
  if (!number) return nullptr;
  const bool narrows = value.type->kind == Type::kInt || (value.type->kind == Type::kLong && to->kind == Type::kULong);
  const bool allowed = widens(value.type, to) || to->kind == Type::kDecimal ||
                       (to->kind == Type::kEnum && *number == 0) || (narrows && to->is_integer() && fits(*number, to));
  return allowed ? make_integer(to, *number, value.span) : nullptr;
}

// A value of a type, where only the type matters.
ExprPtr placeholder(TypeRef type) { return make(Op::kLocal, type, {}); }

ExprPtr retype(const ExprPtr& value, TypeRef to) { return make(Op::kRetype, to, value->span, {value}); }

}  // namespace

ExprPtr Conversions::try_implicit(const ExprPtr& value, TypeRef to) {
  TypeRef from = value->type;
  if (from == to || from->is_error()) return value;
  if (to->is_error()) return make_error(value->span);
  if (from->kind == Type::kVoid || to->kind == Type::kStatic || to->kind == Type::kNull) return nullptr;
  if (from->kind == Type::kNull) return to->accepts_null() ? make_default(to, value->span) : nullptr;
  if (to->kind == Type::kObject) return from->kind == Type::kFunc ? nullptr : make(Op::kBox, to, value->span, {value});
  if (value->never_null && to->kind != Type::kNullable) return try_implicit(make_core(value), to);
  if (from->kind == Type::kNullable) {
    if (to->kind != Type::kNullable || !converts(from->core(), to->core())) return nullptr;
    return lift({value}, [&](const ExprList& core) { return try_implicit(core[0], to->core()); });
  }
  if (to->kind == Type::kNullable) {
    const ExprPtr core = try_implicit(value, to->core());
    return core ? make_nullable(core) : nullptr;
  }
  if (from->is_value_type()) return between_values(value, to, false, false);
  if (to->kind == Type::kSequence) return to_sequence(value, to);
  if (from->kind == Type::kArray && to == Type::collection(Type::kArray, Type::of(Type::kObject))) {
    const ExprPtr objects = to_sequence(value, Type::collection(Type::kSequence, to->arguments[0]));
    return objects ? retype(objects, to) : nullptr;
  }
  for (TypeRef base = context_.library.base_of(from); base; base = context_.library.base_of(base)) {
    if (base == to) return retype(value, to);
  }
  return nullptr;
}

ExprPtr Conversions::try_explicit(const ExprPtr& value, TypeRef to, bool checked) {
  if (ExprPtr converted = try_implicit(value, to)) return converted;
  TypeRef from = value->type;
  if (from->kind == Type::kObject) return make(Op::kUnbox, to, value->span, {value});
  if (from->kind == Type::kNullable && to->kind == Type::kNullable) {
    if (!try_explicit(placeholder(from->core()), to->core(), checked)) return nullptr;
    return lift({value}, [&](const ExprList& core) { return try_explicit(core[0], to->core(), checked); });
  }
  if (from->kind == Type::kNullable) {
    return try_explicit(
        make({.op = Op::kUnwrap, .type = from->core(), .span = value->span, .operands = {value}, .checked = true}), to,
        checked);
  }
  if (to->kind == Type::kNullable) {
    const ExprPtr core = try_explicit(value, to->core(), checked);
    return core ? make_nullable(core) : nullptr;
  }
  return between_values(value, to, true, checked);
}

ExprPtr Conversions::between_values(const ExprPtr& value, TypeRef to, bool is_explicit, bool checked) {
  TypeRef from = value->type;
  if (ExprPtr constant = convert_constant(*value, to)) return constant;
  if (from->is_primitive() && to->is_primitive()) {
    const bool castable = is_explicit && from->kind != Type::kBool && to->kind != Type::kBool;
    if (!castable && !widens(from, to)) return nullptr;
    return make({.op = Op::kConvert, .type = to, .span = value->span, .operands = {value}, .checked = checked});
  }
  return user_defined(value, to, is_explicit ? "op_Explicit" : "op_Implicit");
}

ExprPtr Conversions::user_defined(const ExprPtr& value, TypeRef to, const std::string& name) {
  for (TypeRef owner : {value->type, to}) {
    if (owner->is_primitive()) continue;
    for (const Signature& candidate : context_.library.members(owner, name)) {
      if (candidate.result == to && candidate.parameters.back() == value->type) {
        return make_call(candidate, {value}, value->span);
      }
    }
  }
  return nullptr;
}

std::optional<Signature> Conversions::enumerator_of(TypeRef type) {
  for (; type; type = context_.library.base_of(type)) {
    const std::vector<Signature> found = context_.library.members(type, "GetEnumerator");
    if (!found.empty()) return found[0].instantiate(type->arguments);
  }
  return std::nullopt;
}

TypeRef Conversions::element_type(TypeRef type) {
  if (type->has_array_layout()) return type->arguments[0];
  const std::optional<Signature> enumerator = enumerator_of(type);
  return enumerator ? enumerator->result->arguments[0] : nullptr;
}

ExprPtr Conversions::to_sequence(const ExprPtr& value, TypeRef to) {
  TypeRef element = element_type(value->type);
  if (element == nullptr) return nullptr;
  if (element != to->arguments[0]) {
    // Covariance holds for reference types alone.
    if (to->arguments[0]->kind != Type::kObject || element->is_value_type()) return nullptr;
    return box_elements(try_implicit(value, Type::collection(Type::kSequence, element)));
  }
  if (value->type->has_array_layout()) return retype(value, to);
  return make_call(*enumerator_of(value->type), {value}, value->span);
}

ExprPtr Conversions::box_elements(const ExprPtr& sequence) {
  const Span span = sequence->span;
  const std::vector<TypeRef> types = {sequence->type->arguments[0], Type::of(Type::kObject)};
  const Local item{context_.new_id(), types[0]};
  const ExprPtr boxed = make(Op::kBox, types[1], span, {make(Op::kLocal, item.type, span, {}, item.id)});
  const ExprPtr lambda = make({.op = Op::kLambda,
                               .type = Type::named("System.Func", types, nullptr),
                               .span = span,
                               .operands = {make(Op::kReturn, Type::of(Type::kVoid), span, {boxed})},
                               .locals = {item}});
  for (const Signature& select : context_.library.extensions("Select")) {
    const Signature instance = select.instantiate(types);
    if (instance.parameters.back() == lambda->type) return make_call(instance, {sequence, lambda}, span);
  }
  return nullptr;
}

ExprPtr Conversions::implicit(const ExprPtr& value, TypeRef to) {
  if (ExprPtr converted = try_implicit(value, to)) return converted;
  Diagnostic& error = context_.report(value->span, kNoConversion, to->spelling(), value->type->spelling());
  if (value->type->core() == to) {
    error.note("it may be null; say what null stands for with '?\?', or cast it to '" + to->spelling() + "'");
  } else if (try_explicit(value, to, false)) {
    error.note("a cast would convert it: (" + to->spelling() + ")");
  }
  return make_error(value->span);
}

bool Conversions::converts(TypeRef from, TypeRef to) { return try_implicit(placeholder(from), to) != nullptr; }

TypeRef Conversions::common_type(const ExprList& values) {
  std::vector<TypeRef> types;
  bool has_null = false;
  for (const ExprPtr& value : values) {
    if (failed(value)) return value->type;
    has_null |= value->type->kind == Type::kNull || value->type->kind == Type::kNullable;
    if (value->type->kind != Type::kNull && !std::ranges::contains(types, value->type->core())) {
      types.push_back(value->type->core());
    }
  }
  TypeRef best = nullptr;
  for (TypeRef type : types) {
    TypeRef candidate = has_null ? type->or_null() : type;
    if (!std::ranges::all_of(values, [&](const ExprPtr& value) { return try_implicit(value, candidate) != nullptr; })) {
      continue;
    }
    // Two fit only where a constant narrows; C# then goes by the types.
    if (best == nullptr || converts(best, candidate)) best = candidate;
  }
  return best;
}

ExprPtr Conversions::with_value(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use) {
  if (value->op == Op::kConstant || value->op == Op::kColumn || value->op == Op::kVariable) return use(value);
  const Local local{context_.new_id(), value->type};
  const ExprPtr read = make(
      {.op = Op::kLocal, .type = local.type, .span = value->span, .id = local.id, .never_null = value->never_null});
  const ExprPtr result = use(read);
  if (!result || failed(result)) return result;
  const ExprPtr assign = make(Op::kAssign, Type::of(Type::kVoid), value->span, {read, value});
  return make(
      {.op = Op::kBlock, .type = result->type, .span = result->span, .operands = {assign, result}, .locals = {local}});
}

ExprPtr Conversions::lift(const ExprList& values, const std::function<ExprPtr(const ExprList&)>& apply,
                          ExprPtr if_null) {
  ExprList cores;
  ExprList nulls;
  const auto may_be_null = [](const ExprPtr& value) {
    return value->type->kind == Type::kNullable && value->op != Op::kWrap && !value->never_null;
  };
  if (std::ranges::none_of(values, may_be_null)) {
    for (const ExprPtr& value : values) cores.push_back(make_core(value));
    const ExprPtr result = apply(cores);
    if (if_null || cores == values || result->type->accepts_null()) return result;
    Expr wrapped = *make_nullable(result);
    wrapped.never_null = true;
    return make(std::move(wrapped));
  }
  const std::function<ExprPtr(size_t)> bind = [&](size_t next) -> ExprPtr {
    if (next == values.size()) {
      const ExprPtr result = if_null ? apply(cores) : make_nullable(apply(cores));
      if (failed(result)) return result;
      return make_conditional(make_chain(Op::kOr, nulls), if_null ? if_null : make_default(result->type, result->span),
                              result);
    }
    return with_value(values[next], [&](const ExprPtr& value) {
      if (value->type->kind == Type::kNullable) nulls.push_back(make_test(Op::kIsNull, {value}));
      cores.push_back(make_core(value));
      return bind(next + 1);
    });
  };
  return bind(0);
}

}  // namespace usql::check

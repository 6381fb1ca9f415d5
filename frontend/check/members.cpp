// Member lookup: which properties and methods a type or value has.
#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kUnknownMember{"unknown-member", "'{}' has no {}member '{}'"};
constexpr Message kNoIndexer{"unknown-member", "a value of type '{}' cannot be indexed"};
constexpr Message kSharedVariable{"shared-variable", "{} would change a variable that all rows share"};

// `Split(..).Length` counts without building the array.
bool is_lazy_array(const Expr& value) { return value.op == Op::kCall && value.callee.has(cxx::Passing::kArrayYield); }

}  // namespace

Candidates ExpressionChecker::candidates(TypeRef type, const std::string& name, bool is_instance,
                                         const std::vector<TypeRef>& type_arguments) const {
  Candidates found;
  for (; type;
       type = type->kind == Type::kEnum ? context_.library.find_type("System.Enum") : context_.library.base_of(type)) {
    std::vector<TypeRef> bindings = type->arguments;
    bindings.append_range(type_arguments);
    for (Signature& signature : context_.library.members(type, name)) {
      if (signature.has(cxx::Passing::kSelf) != is_instance) continue;
      // `Cast<R>` leaves the type of its source to be inferred.
      if (!type_arguments.empty() && signature.type_parameter_count() < bindings.size()) continue;
      found.push_back({std::move(signature), bindings});
    }
  }
  return found;
}

ExprPtr ExpressionChecker::builtin_property(const ExprPtr& object, const std::string& name, Span span) {
  TypeRef type = object->type;
  if (type->kind == Type::kFunc && name == "Invoke") return object;
  if (type->kind == Type::kNullable && name == "HasValue")
    return make_test(Op::kNot, {make_test(Op::kIsNull, {object})});
  if (type->kind == Type::kNullable && name == "Value") {
    return make({.op = Op::kUnwrap, .type = type->core(), .span = span, .operands = {object}, .checked = true});
  }
  if (name == "Length" && is_lazy_array(*object)) return call_static(kEnumerable, "Count", {object}, span);
  const auto field = std::ranges::find(type->fields, name);
  if (field == type->fields.end()) return nullptr;
  const auto index = static_cast<uint32_t>(field - type->fields.begin());
  return make(Op::kField, type->arguments[index], span, {object}, index);
}

Meaning ExpressionChecker::member(const Meaning& outer, const ast::Name& name, std::vector<TypeRef> type_arguments,
                                  Span span) {
  const auto as_value = [&](ExprPtr value) { return Meaning{.value = std::move(value), .span = span}; };
  const ExprPtr object = outer.kind == Meaning::kType ? nullptr : value_of(outer);
  if (object && failed(object)) return as_value(object);
  TypeRef type = object ? object->type : outer.type;
  if (ExprPtr builtin = object ? builtin_property(object, name.text, span) : nullptr) return as_value(builtin);
  if (!object && type->kind == Type::kEnum) {
    const auto& enumerators = type->declaration->enumerators;
    const auto found = std::ranges::find(enumerators, name.text, &cxx::Enumerator::name);
    if (found != enumerators.end()) return as_value(make_integer(type, found->value, span));
  }

  Meaning methods{Meaning::kMethods, object, type, name.text, std::move(type_arguments), span};
  Operands receiver = operands_of(object ? ExprList{object} : ExprList{});
  if (ExprPtr value = try_overloads(candidates(type, "get_" + name.text, !!object), receiver, name.span)) {
    // `list.Count(x => ..)` calls the extension method of the property's name.
    methods.kind = Meaning::kValue;
    methods.value = value;
    return methods;
  }
  const bool has_method =
      !candidates(type, name.text, !!object).empty() ||
      !candidates(Type::of(Type::kObject), name.text, !!object).empty() ||
      (object && type->kind == Type::kNullable && name.text == "GetValueOrDefault") ||
      (object && conversions_.element_type(type) && !context_.library.extensions(name.text).empty());
  if (has_method) return methods;
  if (object && object->never_null) return member(as_value(make_core(object)), name, methods.type_arguments, span);
  if (!object && type->kind == Type::kStatic && !type->name.starts_with("System.")) {
    return {.kind = Meaning::kUnknown, .type = type, .name = type->name + "." + name.text, .span = span};
  }
  return as_value(report_unknown_member(type, !!object, name));
}

ExprPtr ExpressionChecker::report_unknown_member(TypeRef type, bool is_instance, const ast::Name& name) {
  const auto has = [&](TypeRef owner, bool instance) {
    return !candidates(owner, name.text, instance).empty() || !candidates(owner, "get_" + name.text, instance).empty();
  };
  const bool is_other_kind = has(type, !is_instance);
  const char* kind = is_instance ? "instance " : "static ";
  Diagnostic& error =
      context_.report(name.span, kUnknownMember, type->spelling(), is_other_kind ? kind : "", name.text);
  if (type->kind == Type::kNullable && has(type->core(), true)) {
    error.note("it may be null: write '?." + name.text + "', or '.Value." + name.text + "'");
  } else if (!is_other_kind) {
    std::vector<std::string> names = context_.library.member_names(type);
    if (is_instance && conversions_.element_type(type)) {
      std::ranges::move(context_.library.member_names(context_.library.find_type(std::string(kEnumerable))),
                        std::back_inserter(names));
    }
    error.suggest(name.text, names).note("what docs/library.md does not list can be written as C++ code-behind");
  }
  return make_error(name.span);
}

ExprPtr ExpressionChecker::nullable_method(const Meaning& methods, Operands& operands, Span span) {
  const ExprPtr& object = methods.value;
  if (methods.name == "ToString" && operands.empty())
    return make(Op::kConcat, Type::of(Type::kString), span, {to_text(object)});
  if (methods.name == "Equals" && operands.size() == 1 && operands[0].value) {
    return call_static("System.Object", "Equals", {object, operands[0].value}, span);
  }
  if (methods.name == "GetValueOrDefault" && operands.empty()) return make_core(object);
  if (methods.name == "GetValueOrDefault" && operands.size() == 1 && operands[0].value) {
    return binary(BinaryOperator::kCoalesce, object, conversions_.implicit(operands[0].value, object->type->core()),
                  span);
  }
  if (methods.name == "GetHashCode" && operands.empty()) {
    return conversions_.lift(
        {object}, [&](const ExprList& core) { return call_method(core[0], methods.name, {}, span); },
        make_default(Type::of(Type::kInt), span));
  }
  return object->never_null ? call({Meaning::kMethods, make_core(object), object->type->core(), methods.name, {}, span},
                                   operands, span)
                            : nullptr;
}

ExprPtr ExpressionChecker::call(const Meaning& methods, Operands operands, Span span) {
  const bool is_instance = methods.value != nullptr;
  if (std::ranges::any_of(operands, [](const Operand& operand) { return operand.value && failed(operand.value); })) {
    return make_error(span);
  }
  if (is_instance && methods.type->kind == Type::kNullable) {
    if (ExprPtr result = nullable_method(methods, operands, span)) return result;
  }
  if (is_instance) operands.insert(operands.begin(), operands_of({methods.value})[0]);

  // C# tries a type's own members, then those of object, and only then extension methods.
  std::vector<Candidates> stages = {candidates(methods.type, methods.name, is_instance, methods.type_arguments),
                                    candidates(Type::of(Type::kObject), methods.name, is_instance),
                                    {}};
  for (Signature& extension : is_instance ? context_.library.extensions(methods.name) : std::vector<Signature>{}) {
    if (extension.type_parameter_count() < methods.type_arguments.size()) continue;
    stages.back().push_back({std::move(extension), methods.type_arguments});
  }
  Candidates all;
  for (const Candidates& stage : stages) {
    if (ExprPtr result = try_overloads(stage, operands, span)) {
      const bool changes_variable = is_instance && methods.value->op == Op::kVariable && result->op == Op::kCall &&
                                    result->callee.member->is_impure;
      return changes_variable ? context_.fail(span, kSharedVariable, methods.name) : result;
    }
    all.append_range(stage);
  }
  if (all.empty()) return report_unknown_member(methods.type, is_instance, {methods.name, span});
  return report_no_overload(all, operands, is_instance ? 1 : 0, span);
}

ExprPtr ExpressionChecker::property(const ExprPtr& object, const std::string& name, Span span) {
  return value_of(member({.value = object}, {name, span}, {}, span));
}

ExprPtr ExpressionChecker::call_static(std::string_view owner, const std::string& name, const ExprList& arguments,
                                       Span span) {
  TypeRef type = context_.library.find_type(std::string(owner));
  return call({Meaning::kMethods, nullptr, type, name, {}, span}, operands_of(arguments), span);
}

ExprPtr ExpressionChecker::call_method(const ExprPtr& object, const std::string& name, const ExprList& arguments,
                                       Span span) {
  if (failed(object)) return object;
  return call({Meaning::kMethods, object, object->type, name, {}, span}, operands_of(arguments), span);
}

ExprPtr ExpressionChecker::index(const ExprPtr& object, Operands operands, Span span) {
  if (failed(object)) return object;
  if (object->type->kind != Type::kArray || operands.size() != 1 || !operands[0].value) {
    if (object->type->kind != Type::kArray && candidates(object->type, "get_Item", true).empty())
      return context_.fail(span, kNoIndexer, object->type->spelling());
    return call({Meaning::kMethods, object, object->type, "get_Item", {}, span}, std::move(operands), span);
  }
  const ExprPtr& position = operands[0].value;
  if (is_lazy_array(*object) && conversions_.try_implicit(position, Type::of(Type::kInt))) {
    return call_static(kIntrinsics, "ElementOf", {object, position}, span);
  }
  const ExprPtr wide = conversions_.implicit(position, Type::of(Type::kLong));
  return failed(wide) ? wide : make(Op::kElement, object->type->arguments[0], span, {object, wide});
}

}  // namespace usql::check

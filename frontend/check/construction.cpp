// `new`: objects, arrays, anonymous objects, and their initialisers.
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/check/expressions.h"

namespace usql::check {
namespace {

constexpr Message kNoConstructor{"no-constructor", "'{}' has no constructor"};
constexpr Message kElementTypes{"branch-types", "the elements of this array have no common type"};
constexpr Message kBadInitializer{"bad-initializer", "each entry of a '{}' has {} value(s)"};
constexpr Message kBadField{"bad-initializer", "member '{}' of an anonymous object {}"};
constexpr Message kStructFields{"bad-initializer", "a new '{}' needs one value for each of its fields: {}"};
constexpr Message kArraySize{"bad-initializer", "the array's size must be the constant {}, the number of its elements"};

}  // namespace

ExprPtr ExpressionChecker::construct(TypeRef type, Operands operands, Span span) {
  if (type->kind == Type::kNullable && operands.size() == 1 && operands[0].value) {
    return make_nullable(conversions_.implicit(operands[0].value, type->core()));
  }
  if (type->is_value_type() && operands.empty()) return make_default(type, span);
  if (context_.library.members(type, "New").empty()) return context_.fail(span, kNoConstructor, type->spelling());
  return call({Meaning::kMethods, nullptr, type, "New", {}, span}, std::move(operands), span);
}

ExprPtr ExpressionChecker::anonymous_object(const ast::New& node, Span span) {
  std::vector<std::string> names;
  std::vector<TypeRef> types;
  ExprList values;
  for (const ast::Initializer& initializer : node.initializers) {
    const ast::Name& name = *initializer.member;
    values.push_back(value(*initializer.values[0]));
    TypeRef type = values.back()->type;
    if (type->is_error()) return values.back();
    if (std::ranges::contains(names, name.text))
      return context_.fail(name.span, kBadField, name.text, "is given twice");
    if (type->kind == Type::kNull || type->kind == Type::kVoid || type->kind == Type::kFunc) {
      return context_.fail(name.span, kBadField, name.text, "cannot be '" + type->spelling() + "'");
    }
    names.push_back(name.text);
    types.push_back(type);
  }
  return make(Op::kNewRecord, Type::anonymous(std::move(names), std::move(types)), span, std::move(values));
}

// The arguments give the first fields, in order, and the initialisers give any by name.
ExprPtr ExpressionChecker::user_struct(TypeRef type, const ast::New& node, Span span) {
  ExprList values(type->fields.size());
  const auto set = [&](const ast::Name* name, size_t position, const ast::ExpressionPtr& item) {
    if (name) position = static_cast<size_t>(std::ranges::find(type->fields, name->text) - type->fields.begin());
    if (position >= values.size() || values[position] || !item) return false;
    values[position] = value_as(*item, type->arguments[position]);
    return true;
  };
  bool fits = true;
  for (size_t i = 0; i < node.arguments.size(); ++i)
    fits &= set(node.arguments[i].name ? &*node.arguments[i].name : nullptr, i, node.arguments[i].value);
  for (const ast::Initializer& each : node.initializers) fits &= each.member && set(&*each.member, 0, each.values[0]);
  if (!fits || std::ranges::contains(values, nullptr))
    return context_.fail(span, kStructFields, type->spelling(), fmt::join(type->fields, ", "));
  return std::ranges::any_of(values, failed) ? make_error(span) : make(Op::kNewRecord, type, span, std::move(values));
}

// SQL.ARRAY and SQL.MAP are immutable, so an initialiser builds a second one, which is merged with any argument.
ExprPtr ExpressionChecker::sql_collection(TypeRef type, const ast::New& node, Span span) {
  const size_t width = type->arguments.size();
  std::vector<ExprList> columns(width);
  for (const ast::Initializer& initializer : node.initializers) {
    if (initializer.member || initializer.values.size() != width)
      return context_.fail(span, kBadInitializer, type->spelling(), width);
    for (size_t i = 0; i < width; ++i) {
      columns[i].push_back(value_as(*initializer.values[i], type->arguments[i]));
      if (failed(columns[i].back())) return make_error(span);
    }
  }
  ExprList arrays;
  for (size_t i = 0; i < width; ++i) {
    arrays.push_back(make(Op::kNewArray, Type::collection(Type::kSqlArray, type->arguments[i]), span, columns[i]));
  }
  const bool is_map = type->kind == Type::kSqlMap;
  const ExprPtr listed = is_map ? call_static(kIntrinsics, "MapOf", arrays, span) : arrays[0];
  if (node.arguments.empty()) return listed;
  const ExprPtr copied = construct(type, operands(node.arguments), span);
  return node.initializers.empty() ? copied
                                   : call_static(type->name, is_map ? "Update" : "Append", {copied, listed}, span);
}

ExprPtr ExpressionChecker::initialize(const ExprPtr& object, const ast::Initializer& initializer, Span span) {
  ExprList values;
  for (const ast::ExpressionPtr& item : initializer.values) values.push_back(value(*item));
  if (!initializer.member) return call_method(object, "Add", values, span);
  const std::string setter = "set_" + initializer.member->text;
  if (candidates(object->type, setter, true).empty())
    return report_unknown_member(object->type, true, *initializer.member);
  return call_method(object, setter, values, initializer.member->span);
}

ExprPtr ExpressionChecker::check_node(const ast::New& node, Span span) {
  if (!node.type) return anonymous_object(node, span);
  TypeRef type = type_of(*node.type);
  if (type->is_error()) return make_error(span);
  if (type->is_user_struct()) return user_struct(type, node, span);
  if (type->kind == Type::kSqlArray || type->kind == Type::kSqlMap) return sql_collection(type, node, span);
  if (type->kind == Type::kFunc && node.arguments.size() == 1 && node.arguments[0].value)
    return value_as(*node.arguments[0].value, type);
  const ExprPtr object = construct(type, operands(node.arguments), span);
  if (node.initializers.empty() || failed(object)) return object;
  // Nothing else can see the object yet, so its changes leave the whole expression pure.
  Expr fresh = *object;
  fresh.initializes = true;
  return conversions_.with_value(make(std::move(fresh)), [&](const ExprPtr& held) {
    ExprList steps;
    for (const ast::Initializer& initializer : node.initializers) {
      Expr step = *initialize(held, initializer, span);
      if (step.type->is_error()) return make_error(span);
      step.initializes = true;
      steps.push_back(make(std::move(step)));
    }
    steps.push_back(held);
    return make(Op::kBlock, type, span, std::move(steps));
  });
}

ExprPtr ExpressionChecker::check_node(const ast::NewArray& node, Span span) {
  TypeRef element = node.element ? type_of(*node.element) : nullptr;
  if (element && element->is_error()) return make_error(span);
  if (node.size) {
    const ExprPtr size = value_as(*node.size, Type::of(Type::kLong));
    if (failed(size)) return size;
    if (node.elements.empty()) return make(Op::kAllocateArray, Type::collection(Type::kArray, element), span, {size});
    if (integer_value(*size) != std::ssize(node.elements))
      return context_.fail(size->span, kArraySize, node.elements.size());
  }
  ExprList values;
  for (const ast::ExpressionPtr& item : node.elements) values.push_back(value(*item));
  if (element == nullptr) element = conversions_.common_type(values);
  if (element == nullptr || element->kind == Type::kVoid) return context_.fail(span, kElementTypes);
  if (without_kept_func(Type::collection(Type::kArray, element), span)->is_error()) return make_error(span);
  for (ExprPtr& item : values) item = conversions_.implicit(item, element);
  if (std::ranges::any_of(values, failed)) return make_error(span);
  return make(Op::kNewArray, Type::collection(Type::kArray, element), span, std::move(values));
}

}  // namespace usql::check

#include "frontend/typed/type.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <tuple>

#include "stdlib/core/scalar_names.h"

namespace usql {
namespace {

struct Builtin {
  Type::Kind kind;
  std::string_view name;
  std::string_view keyword;
  uint32_t size;
};

constexpr Builtin keyword(Type::Kind kind, uint32_t size) {
  return {kind, kScalarNames[kind].full, kScalarNames[kind].written, size};
}

constexpr Builtin kBuiltins[] = {
    keyword(Type::kBool, 1),
    keyword(Type::kByte, 1),
    keyword(Type::kSByte, 1),
    keyword(Type::kShort, 2),
    keyword(Type::kUShort, 2),
    keyword(Type::kInt, 4),
    keyword(Type::kUInt, 4),
    keyword(Type::kLong, 8),
    keyword(Type::kULong, 8),
    keyword(Type::kFloat, 4),
    keyword(Type::kDouble, 8),
    keyword(Type::kDecimal, 16),
    keyword(Type::kChar, 2),
    {Type::kDateTime, "System.DateTime", "", 8},
    {Type::kGuid, "System.Guid", "", 16},
    keyword(Type::kString, 16),
    {Type::kObject, "System.Object", "object", 16},
    {Type::kNullable, "System.Nullable", "", 0},
    {Type::kArray, "[]", "", 16},
    {Type::kSequence, "System.Collections.Generic.IEnumerable", "", 16},
    {Type::kSqlArray, kSqlArrayName, "", 16},
    {Type::kSqlMap, kSqlMapName, "", 16},
    {Type::kFunc, "System.Func", "", 16},
    {Type::kNull, "null", "", 8},
    {Type::kVoid, "System.Void", "void", 0},
    {Type::kError, "?", "", 8},
};

const Builtin* builtin(Type::Kind kind) {
  const auto* found = std::ranges::find(kBuiltins, kind, &Builtin::kind);
  return found == std::end(kBuiltins) ? nullptr : found;
}

TypeRef intern(Type type) {
  using Key = std::tuple<std::string, std::vector<TypeRef>, std::vector<std::string>>;
  static auto& types = *new std::map<Key, std::unique_ptr<Type>>;
  auto& slot = types[{type.name, type.arguments, type.fields}];
  if (!slot) slot = std::make_unique<Type>(std::move(type));
  return slot.get();
}

Type::Kind kind_of(std::string_view name, size_t arity, const cxx::TypeDeclaration* declaration) {
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  const bool is_generic = found != std::end(kBuiltins) && found->kind >= Type::kNullable && found->kind <= Type::kFunc;
  if (found != std::end(kBuiltins) && is_generic == (arity > 0)) return found->kind;
  if (name.size() == 2 && name[0] == 'T' && name[1] >= '0' && name[1] <= '9') return Type::kParameter;
  if (declaration == nullptr) return Type::kStatic;
  if (declaration->kind == cxx::TypeKind::kEnum) return Type::kEnum;
  return declaration->kind == cxx::TypeKind::kValue ? Type::kValue : Type::kReference;
}

}  // namespace

TypeRef Type::of(Kind kind) {
  static std::array<TypeRef, kError + 1> known{};
  if (known[kind] == nullptr) known[kind] = named(builtin(kind)->name, {}, nullptr);
  return known[kind];
}

TypeRef Type::named(std::string_view name, std::vector<TypeRef> arguments, const cxx::TypeDeclaration* declaration) {
  const Kind kind = kind_of(name, arguments.size(), declaration);
  return intern({kind, std::string(name), std::move(arguments), {}, builtin(kind) ? nullptr : declaration});
}

TypeRef Type::anonymous(std::vector<std::string> fields, std::vector<TypeRef> types) {
  return intern({kAnonymous, "<anonymous>", std::move(types), std::move(fields)});
}

TypeRef Type::user_struct(const cxx::TypeDeclaration& declaration, std::vector<TypeRef> types) {
  std::vector<std::string> names;
  for (const cxx::Field& field : declaration.fields) names.push_back(field.name);
  return intern({kAnonymous, declaration.name, std::move(types), std::move(names), &declaration});
}

TypeRef Type::collection(Kind kind, TypeRef element) {
  return element->is_error() ? element : named(builtin(kind)->name, {element}, nullptr);
}

TypeRef Type::of_keyword(std::string_view keyword) {
  const auto* found = std::ranges::find(kBuiltins, keyword, &Builtin::keyword);
  return found == std::end(kBuiltins) || keyword.empty() ? nullptr : of(found->kind);
}

bool Type::is_column_type() const {
  if (kind == kSqlArray || kind == kSqlMap || is_user_struct())
    return std::ranges::all_of(arguments, &Type::is_column_type);
  return is_scalar() || is_error();
}

bool Type::holds_struct() const { return is_user_struct() || std::ranges::any_of(arguments, &Type::holds_struct); }

TypeRef Type::or_null() const { return accepts_null() ? this : collection(kNullable, this); }

TypeRef Type::with_arguments(std::vector<TypeRef> others) const {
  return intern({kind, name, std::move(others), fields, declaration});
}

uint32_t Type::size() const {
  if (kind == kNullable) return core()->size() + std::min(core()->size(), 8U);
  if (kind == kEnum) return 4;
  if (kind == kValue) return declaration->size;
  return builtin(kind) ? builtin(kind)->size : 8;
}

std::string Type::spelling() const {
  if (kind == kNullable) return core()->spelling() + "?";
  if (is_user_struct()) return name;
  if (kind == kArray) return arguments[0]->spelling() + "[]";
  if (builtin(kind) && !builtin(kind)->keyword.empty()) return std::string(builtin(kind)->keyword);
  std::string text = name.substr(name.rfind('.') + 1);
  if (kind == kSqlArray || kind == kSqlMap) text = kind == kSqlArray ? "SQL.ARRAY" : "SQL.MAP";
  for (size_t i = 0; i < arguments.size(); ++i) text += (i == 0 ? "<" : ", ") + arguments[i]->spelling();
  return arguments.empty() ? text : text + ">";
}

}  // namespace usql

// Reading enums from text, and caught exceptions as objects.
#include "stdlib/core/reflection.h"

#include <optional>

#include "stdlib/numbers/number_types.h"
#include "stdlib/text/string.h"

namespace usql {
namespace {

const TypeInfo& require_enum(const TypeInfo* type) {
  if (type == nullptr || type->shape != TypeShape::kEnum) throw_argument("the type is not an enum");
  return *type;
}

const TypeInfo& require_enum(const RuntimeType* type) {
  check_not_null("enumType", type);
  return require_enum(type->info);
}

std::optional<int32_t> value_named(const TypeInfo& type, String name, bool ignore_case) {
  const auto fold = [&](char c) { return ignore_case ? ascii::to_upper(c) : c; };
  for (uint64_t i = 0; i < type.field_count; ++i) {
    const std::string_view field = type.field_names[i];
    bool same = field.size() == name.size;
    for (size_t at = 0; same && at < name.size; ++at) same = fold(field[at]) == fold(name.data[at]);
    if (same) return type.field_values[i];
  }
  return std::nullopt;
}

// A number, or names with commas between them.
std::optional<int32_t> read_enum(const TypeInfo& type, String text, bool ignore_case) {
  int32_t value = 0;
  if (Int32Members::TryParse(text, value)) return value;
  for (size_t comma = 0; comma != kNotFound;) {
    comma = find(text, ',');
    const String name = StringMembers::Trim(comma == kNotFound ? text : slice(text, 0, comma));
    const std::optional<int32_t> flag = value_named(type, name, ignore_case);
    if (!flag) return std::nullopt;
    value |= *flag;
    if (comma != kNotFound) text = slice(text, comma + 1);
  }
  return value;
}

}  // namespace

Object EnumMembers::Parse(Arena& arena, RuntimeType* enumType, String value, bool ignoreCase) {
  const TypeInfo& type = require_enum(enumType);
  check_not_null("value", value);
  const std::optional<int32_t> found = read_enum(type, value, ignoreCase);
  if (!found) throw_argument(in_quotes(value.view()) + " is not a " + type.name);
  return {&type, arena.make<int32_t>(*found)};
}

bool EnumMembers::TryParse(TypeOf<T0> type, String value, bool ignoreCase, T0& result) {
  const TypeInfo& info = require_enum(type.info);
  const std::optional<int32_t> found = value.is_null() ? std::nullopt : read_enum(info, value, ignoreCase);
  store(&result, found.value_or(0));
  return found.has_value();
}

String EnumMembers::GetName(Arena& arena, RuntimeType* enumType, Object value) {
  const TypeInfo& type = require_enum(enumType);
  check_not_null("value", value.type);
  if (value.type != &type && value.type->ops->code != TypeCode::kInt32)
    throw_argument("the value is neither of the enum's type nor an Int32");
  for (uint64_t i = 0; i < type.field_count; ++i) {
    if (type.field_values[i] == load<int32_t>(value.value)) return copy(arena, type.field_names[i]);
  }
  return {};
}

Array<String> EnumMembers::GetNames(Arena& arena, RuntimeType* enumType) {
  const TypeInfo& type = require_enum(enumType);
  auto* names = arena.allocate<String>(type.field_count);
  for (uint64_t i = 0; i < type.field_count; ++i) names[i] = copy(arena, type.field_names[i]);
  return {names, type.field_count};
}

bool EnumMembers::IsDefined(Arena& arena, RuntimeType* enumType, Object value) {
  if (value.type == nullptr || value.type->shape != TypeShape::kString)
    return !GetName(arena, enumType, value).is_null();
  return value_named(require_enum(enumType), load<String>(value.value), false).has_value();
}

CaughtException* ReflectionIntrinsics::Caught(Arena& arena) noexcept {
  const String text = copy(arena, std::string_view(last_caught()));
  const size_t colon = find(text, ':');
  return arena.make<CaughtException>(slice(text, 0, colon), slice(text, colon + 2));
}

}  // namespace usql

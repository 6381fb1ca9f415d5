// The operations of types that are described by their TypeInfo alone: enums, nullables, boxes and records.
#include "stdlib/core/type_ops.h"

#include "stdlib/core/hash.h"
#include "stdlib/text/string.h"

namespace usql {

void throw_incomparable(const TypeInfo& left, const TypeInfo& right) {
  throw_argument(std::string("a ") + left.name + " cannot be compared with a " + right.name);
}

namespace ops {
namespace {

const Slot* slots_of(const void* record) { return load<const Slot*>(record); }

// Orders a null before all else. Returns false if neither is null.
bool order_nulls(const TypeInfo& type, const void* left, const void* right, int32_t& order) {
  order = int32_t{is_null(type, right)} - int32_t{is_null(type, left)};
  return order != 0 || is_null(type, left);
}

String format_record(Arena& arena, const TypeInfo& type, const void* value, std::string_view open,
                     std::string_view close) {
  if (is_null(type, value)) return ""_s;
  TextBuilder out(arena);
  out.append(open);
  for (uint64_t i = 0; i < type.argument_count; ++i) {
    if (i != 0) out.append(", ");
    if (type.shape == TypeShape::kAnonymous) {
      out.append(type.field_names[i]);
      out.append(" = ");
    }
    out.append(text_of(arena, type.arguments[i], &slots_of(value)[i]));
  }
  out.append(close);
  return out.finish();
}

}  // namespace

String format_name(Arena& arena, const TypeInfo& type, const void* value, String, const FormatProvider*) {
  return is_null(type, value) ? ""_s : copy(arena, type.name);
}

String format_enum(Arena& arena, const TypeInfo& type, const void* value, String format, const FormatProvider*) {
  const auto number = load<int32_t>(value);
  const char letter = format.size == 0 ? 'G' : ascii::to_upper(format.data[0]);
  if (format.size > 1 || !ascii::is_one_of(letter, "GFDX")) throw_format(format.view(), "an enum format: G, F, D or X");
  if (letter == 'G' || letter == 'F') {
    // The library's flag enums are those with plural names.
    const bool has_flags = letter == 'F' || std::string_view(type.name).ends_with('s');
    String names;
    int32_t rest = number;
    for (uint64_t i = type.field_count; i-- > 0;) {
      const int32_t flag = type.field_values[i];
      if (flag == number) return copy(arena, type.field_names[i]);
      if (!has_flags || flag == 0 || (rest & flag) != flag) continue;
      names = concatenate(arena, copy(arena, type.field_names[i]), names.is_null() ? names : ", "_s, names);
      rest &= ~flag;
    }
    if (rest == 0 && !names.is_null()) return names;
  }
  return format_value(arena, {}, number, letter == 'X' ? "X8"_s : String{}, nullptr);
}

String format_nullable(Arena& arena, const TypeInfo& type, const void* value, String format,
                       const FormatProvider* provider) {
  const TypeInfo& inner = *type.arguments[0];
  return is_null(type, value) ? ""_s : inner.ops->format(arena, inner, value, format, provider);
}

String format_object(Arena& arena, const TypeInfo&, const void* value, String format, const FormatProvider* provider) {
  const auto object = load<Object>(value);
  return object.type == nullptr ? ""_s : object.type->ops->format(arena, *object.type, object.value, format, provider);
}

String format_tuple(Arena& arena, const TypeInfo& type, const void* value, String, const FormatProvider*) {
  return format_record(arena, type, value, "(", ")");
}
String format_pair(Arena& arena, const TypeInfo& type, const void* value, String, const FormatProvider*) {
  return format_record(arena, type, value, "[", "]");
}
String format_anonymous(Arena& arena, const TypeInfo& type, const void* value, String, const FormatProvider*) {
  return format_record(arena, type, value, type.argument_count == 0 ? "{" : "{ ", " }");
}

bool same_bytes(const TypeInfo& type, const void* left, const void* right) {
  return std::memcmp(left, right, type.size) == 0;
}

bool equal_nullables(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  return order_nulls(type, left, right, order) ? order == 0 : are_equal(*type.arguments[0], left, right);
}

bool equal_objects(const TypeInfo&, const void* left, const void* right) {
  return ObjectMembers::Equals__Static(load<Object>(left), load<Object>(right));
}

bool equal_records(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  if (order_nulls(type, left, right, order)) return order == 0;
  for (uint64_t i = 0; i < type.argument_count; ++i) {
    if (!are_equal(*type.arguments[i], &slots_of(left)[i], &slots_of(right)[i])) return false;
  }
  return true;
}

int32_t no_order(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  if (order_nulls(type, left, right, order) || same_bytes(type, left, right)) return order;
  throw_argument(std::string("values of the type ") + type.name + " have no order");
}

int32_t compare_nullables(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  const TypeInfo& inner = *type.arguments[0];
  return order_nulls(type, left, right, order) ? order : inner.ops->compare(inner, left, right);
}

int32_t compare_objects(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  if (order_nulls(type, left, right, order)) return order;
  const auto first = load<Object>(left);
  const auto second = load<Object>(right);
  if (first.type != second.type) throw_incomparable(*first.type, *second.type);
  return first.type->ops->compare(*first.type, first.value, second.value);
}

int32_t compare_records(const TypeInfo& type, const void* left, const void* right) {
  int32_t order = 0;
  if (order_nulls(type, left, right, order)) return order;
  for (uint64_t i = 0; i < type.argument_count && order == 0; ++i) {
    const TypeInfo& item = *type.arguments[i];
    order = item.ops->compare(item, &slots_of(left)[i], &slots_of(right)[i]);
  }
  return order;
}

uint64_t hash_bytes(const TypeInfo&, const void* value) { return load<uint64_t>(value); }

uint64_t hash_nullable(const TypeInfo& type, const void* value) {
  const TypeInfo& inner = *type.arguments[0];
  return is_null(type, value) ? 0 : inner.ops->hash(inner, value);
}

uint64_t hash_object(const TypeInfo&, const void* value) {
  const auto object = load<Object>(value);
  return object.type == nullptr ? 0 : object.type->ops->hash(*object.type, object.value);
}

uint64_t hash_record(const TypeInfo& type, const void* value) {
  uint64_t hash = 0;
  for (uint64_t i = 0; i < type.argument_count && !is_null(type, value); ++i) {
    const TypeInfo& item = *type.arguments[i];
    hash = combine_hashes(hash, item.ops->hash(item, &slots_of(value)[i]));
  }
  return hash;
}

}  // namespace ops
}  // namespace usql

// The TypeOps of every type, and the members of Object, which are built on them.
//
// A value type supplies compare_values, hash_code and format_value. A reference type is equal only to itself and
// prints as its type's name, unless it has `String text(Arena&)` or `String identity()`.
#pragma once

#include "stdlib/collections/tuples.h"
#include "stdlib/misc/guid.h"
#include "stdlib/text/search.h"
#include "stdlib/time/date_time.h"

namespace usql {

struct Anonymous;

namespace ops {

// Null prints as empty text.
using Format = String(Arena& arena, const TypeInfo& type, const void* value, String format,
                      const FormatProvider* provider);
using Equality = bool(const TypeInfo& type, const void* left, const void* right);
using Order = int32_t(const TypeInfo& type, const void* left, const void* right);
using Hash = uint64_t(const TypeInfo& type, const void* value);

Format format_name, format_enum, format_nullable, format_object, format_tuple, format_pair, format_anonymous;
Equality same_bytes, equal_nullables, equal_objects, equal_records;
Order no_order, compare_nullables, compare_objects, compare_records;
Hash hash_bytes, hash_nullable, hash_object, hash_record;

template <Format* kFormat>
constexpr TypeOps assemble(Equality* equals, Order* compare, Hash* hash, TypeCode code = TypeCode::kOther) {
  const auto to_string = [](Arena& arena, const TypeInfo& type, const void* value, String format) {
    return kFormat(arena, type, value, format, nullptr);
  };
  return {to_string, equals, compare, hash, kFormat, code};
}

template <class X, class... Known>
constexpr TypeCode code_among() {
  uint32_t code = 0;
  const bool found = ((++code, std::is_same_v<X, Known>) || ...);
  return static_cast<TypeCode>(found ? code : 0);
}

template <class X>
struct OfValue {
  static String format(Arena& arena, const TypeInfo& type, const void* value, String format,
                       const FormatProvider* provider) {
    if constexpr (std::is_enum_v<X>) {
      return format_enum(arena, type, value, format, provider);
    } else if constexpr (std::is_same_v<X, String>) {
      return is_null(type, value) ? ""_s : load<String>(value);
    } else {
      return format_value(arena, {}, load<X>(value), format, provider);
    }
  }
  static bool equal(const TypeInfo& type, const void* left, const void* right) {
    if constexpr (std::is_same_v<X, String>) return equals(load<X>(left), load<X>(right));
    return compare(type, left, right) == 0;
  }
  static int32_t compare(const TypeInfo&, const void* left, const void* right) {
    return compare_values(load<X>(left), load<X>(right));
  }
  static uint64_t hash(const TypeInfo&, const void* value) {
    if constexpr (std::is_same_v<X, String>) return hash_string(load<X>(value), StringComparison::Ordinal);
    return static_cast<uint32_t>(hash_code(load<X>(value)));
  }

  static constexpr TypeOps make() {
    return assemble<format>(equal, compare, hash,
                            code_among<X, bool, char16_t, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t,
                                       int64_t, uint64_t, float, double, Decimal, DateTime, String>());
  }
};

template <class X>
String format_reference(Arena& arena, const TypeInfo& type, const void* value, String format,
                        const FormatProvider* provider) {
  if constexpr (requires(X object) { object->text(arena); }) {
    if (!is_null(type, value)) return load<X>(value)->text(arena);
  }
  return format_name(arena, type, value, format, provider);
}

template <class X>
struct OfIdentified {
  static String identity(const void* value) {
    return load<X>(value) == nullptr ? String{} : load<X>(value)->identity();
  }
  static bool equal(const TypeInfo&, const void* left, const void* right) {
    return equals(identity(left), identity(right));
  }
  static uint64_t hash(const TypeInfo&, const void* value) {
    return hash_string(identity(value), StringComparison::Ordinal);
  }
};

template <class X>
inline constexpr bool kIsNullable = false;
template <class X>
inline constexpr bool kIsNullable<Nullable<X>> = true;

}  // namespace ops

template <class X>
constexpr TypeOps make_ops() {
  using namespace ops;
  if constexpr (std::is_same_v<X, Anonymous*>) {
    return assemble<format_anonymous>(equal_records, no_order, hash_record, TypeCode::kRecord);
  } else if constexpr (std::is_same_v<X, Object>) {
    return assemble<format_object>(equal_objects, compare_objects, hash_object, TypeCode::kObject);
  } else if constexpr (kIsNullable<X>) {
    return assemble<format_nullable>(equal_nullables, compare_nullables, hash_nullable);
  } else if constexpr (std::is_convertible_v<X, const MapEntry*>) {
    return assemble<format_pair>(equal_records, no_order, hash_record, TypeCode::kRecord);
  } else if constexpr (requires(X tuple) { []<size_t kCount>(const Record<kCount>*) {}(tuple); }) {
    return assemble<format_tuple>(equal_records, compare_records, hash_record, TypeCode::kRecord);
  } else if constexpr (requires(X object) { object->identity(); }) {
    return assemble<format_reference<X>>(OfIdentified<X>::equal, no_order, OfIdentified<X>::hash);
  } else if constexpr (requires(X value) { compare_values(value, value); }) {
    return OfValue<X>::make();
  } else {
    return assemble<format_reference<X>>(same_bytes, no_order, hash_bytes);
  }
}

struct USQL_TYPE("System.Type") RuntimeType {
  String name;
  const TypeInfo* info;  // Null for an exception's type.

  static RuntimeType* of(Arena& arena, const TypeInfo& type) {
    return arena.make<RuntimeType>(copy(arena, type.name), &type);
  }
  String text(Arena&) const { return name; }
  String identity() const { return name; }
};

struct USQL_MEMBERS("System.Type") RuntimeTypeMembers {
  static bool op_Equality(RuntimeType* left, RuntimeType* right) noexcept {
    return left == right || (left != nullptr && right != nullptr && equals(left->name, right->name));
  }
  static bool op_Inequality(RuntimeType* left, RuntimeType* right) noexcept { return !op_Equality(left, right); }
  static String get_FullName(RuntimeType* self) noexcept { return self->name; }
  static String get_Name(RuntimeType* self) noexcept {
    return slice(self->name, self->name.view().rfind('.', find(self->name, '<')) + 1);
  }
};

struct USQL_MEMBERS("System.Object") ObjectMembers {
  static String ToString(Arena& arena, Object self) noexcept {
    return self.type->ops->to_string(arena, *self.type, self.value, {});
  }
  static bool Equals(Object self, Object obj) noexcept { return Equals__Static(self, obj); }
  static bool Equals__Static(Object objA, Object objB) noexcept {
    return objA.type == objB.type && (objA.type == nullptr || are_equal(*objA.type, objA.value, objB.value));
  }
  static int32_t GetHashCode(Object self) noexcept {
    if (self.type->shape == TypeShape::kString) return hash_code(load<String>(self.value));
    return static_cast<int32_t>(self.type->ops->hash(*self.type, self.value));
  }
  static RuntimeType* GetType(Arena& arena, Object self) noexcept { return RuntimeType::of(arena, *self.type); }
};

}  // namespace usql

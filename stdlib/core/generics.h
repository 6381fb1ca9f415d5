// Generic members without templates.
//
// The library is compiled before any script is seen, so a generic member is written once over Slots, which hold a
// value of any type, and asks a TypeInfo for whatever depends on the type. Descriptors and callbacks are constants
// at each call in a pipeline: once the member is inlined they fold away, and a LINQ chain is a plain loop.
#pragma once

#include <cstring>
#include <type_traits>

#include "stdlib/core/values.h"

namespace usql {

// A value of any type, in the leading bytes.
struct Slot {
  uint64_t words[3] = {};
};

// Type parameters, numbered as .NET lists them: first those of the owning type, then the member's own.
template <int kIndex>
struct Generic : Slot {};
using T0 = Generic<0>;
using T1 = Generic<1>;
using T2 = Generic<2>;
using T3 = Generic<3>;
using T4 = Generic<4>;
using T5 = Generic<5>;

struct TypeInfo;
struct FormatProvider;

// The types that members which take an Object must tell apart. A record is a pointer to one Slot for each type
// argument: an anonymous object, a Tuple or a KeyValuePair.
enum class TypeCode : uint32_t {
  kOther,
  kBoolean,
  kChar,
  kSByte,
  kByte,
  kInt16,
  kUInt16,
  kInt32,
  kUInt32,
  kInt64,
  kUInt64,
  kSingle,
  kDouble,
  kDecimal,
  kDateTime,
  kString,
  kObject,
  kRecord,
};

// What every value can do. `compare` throws for a type with no order; `format` is null for the default text.
struct TypeOps {
  String (*to_string)(Arena& arena, const TypeInfo& type, const void* value, String format);
  bool (*equals)(const TypeInfo& type, const void* left, const void* right);
  int32_t (*compare)(const TypeInfo& type, const void* left, const void* right);
  uint64_t (*hash)(const TypeInfo& type, const void* value);
  // to_string for a culture, which may be null.
  String (*format)(Arena& arena, const TypeInfo& type, const void* value, String format,
                   const FormatProvider* provider);
  TypeCode code;
};

enum class TypeShape : uint32_t {
  kPlain,      // A value type with no pointers.
  kEnum,       // An int32_t; the fields are the enumerators.
  kNullable,   // arguments[0], then a bool.
  kString,     // A String.
  kArray,      // Array, Sequence or SqlArray of arguments[0].
  kMap,        // SqlMap.
  kAnonymous,  // A pointer to one Slot for each of the arguments; the fields are their names.
  kReference,  // Any other pointer, or an Object.
};

// Generated code holds one constant descriptor for each type that needs one, so addresses identify types.
struct TypeInfo {
  const TypeOps* ops;
  const char* name;  // As in "System.Int32".
  uint32_t size;
  TypeShape shape;
  uint64_t argument_count;
  const TypeInfo* const* arguments;
  uint64_t field_count;
  const char* const* field_names;
  const int32_t* field_values;
  uint64_t is_common_integer = 0;  // A char, int or long.
};

// A parameter that generated code fills with the descriptor of X.
template <class X>
struct TypeOf {
  const TypeInfo* info;
};

// A boxed value. Neither a null nor a Nullable is ever boxed.
struct USQL_TYPE("System.Object") Object {
  const TypeInfo* type = nullptr;
  const void* value = nullptr;
};

struct MapEntry {
  Slot key;
  Slot value;
};

// Entries are in key order.
template <class Key, class Value>
struct USQL_TYPE("Microsoft.Analytics.Types.Sql.SqlMap") SqlMap : Array<MapEntry> {};

// A lambda, or a method used as one: Func<R(A, B)> is C#'s Func<A, B, R>. The member must not keep it.
template <class Signature>
struct Func;

template <class Result, class... Arguments>
struct Func<Result(Arguments...)> {
  void (*code)(void* captures, Result* result, const Arguments*... arguments);
  void* captures;

  USQL_INLINE Result operator()(const Arguments&... arguments) const {
    if constexpr (std::is_void_v<Result>) {
      code(captures, nullptr, &arguments...);
    } else {
      Result result{};
      code(captures, &result, &arguments...);
      return result;
    }
  }
};

// Hands one element to an iterator's consumer, which returns false to stop. Scripts see IEnumerable<X>.
template <class X>
struct Yield {
  bool (*code)(void* captures, const Slot* item);
  void* captures;

  USQL_INLINE bool operator()(const X& item) const {
    Slot slot;
    std::memcpy(static_cast<void*>(&slot), &item, sizeof item);
    return code(captures, &slot);
  }
};

// Scripts see X[], but the array is built only if something needs all of it.
template <class X>
struct ArrayYield : Yield<X> {};

// An IEnumerable<X> argument that has not run yet. The member must not keep it.
template <class X>
struct Each {
  bool (*code)(void* captures, const Yield<X>* yield);
  void* captures;

  // Calls `visit` with each element until it returns false; returns whether the end was reached.
  template <class Visit>
  USQL_INLINE bool operator()(Visit visit) const {
    const Yield<X> yield{&call<Visit>, &visit};
    return code(captures, &yield);
  }

 private:
  template <class Visit>
  USQL_INLINE static bool call(void* visit, const Slot* item) {
    X value;
    std::memcpy(static_cast<void*>(&value), item, sizeof value);
    return (*static_cast<Visit*>(visit))(value);
  }
};

}  // namespace usql

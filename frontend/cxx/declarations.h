// What the type checker knows of C++: the library's members and the code-behind's functions, in one form.
//
// Types are written as C# writes them, with full names: "System.Int32", "System.String[]", "T0",
// "System.Nullable<System.Int64>", "System.Func<T0,System.Boolean>". A Func's result is its last argument.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace usql::cxx {

// A default argument or a constant. monostate is null or default(T); an unsigned value keeps its bits.
using Constant = std::variant<std::monostate, int64_t, double, std::string>;

enum class Passing : uint8_t {
  kValue,
  kSelf,
  kOut,
  kParams,  // `type` is the array type.
  kEach,    // `type` is the IEnumerable type; the argument is passed unevaluated, as an Each.
  // Scripts do not see the rest.
  kArena,
  kMemo,
  kTypeOf,      // `type` is the described type.
  kYield,       // `type` is the element type.
  kArrayYield,  // Likewise.
};

struct Parameter {
  std::string name;
  std::string type;
  Passing passing = Passing::kValue;
  bool is_key = false;
  std::optional<Constant> default_value;
  // Code-behind only: there is a default that is no Constant, so only a call that ends before it may omit it.
  bool has_computed_default = false;
};

struct Field {
  std::string name;
  std::string type;
  std::string cxx_type;
  std::string place;
};

// A plain struct of the code-behind, as a row or as a value. A usql::Row is dynamic, and has no fields of its own.
struct Struct {
  std::string name;
  std::string cxx_name;
  std::string place;
  std::vector<Field> fields;
  bool is_dynamic = false;
};

struct Operator {
  enum class Kind : uint8_t { kExtract, kProcess, kApply, kReduce, kCombine, kOutput, kAggregate };

  Kind kind;
  std::string cxx_name;
  std::vector<Struct> inputs;
  Struct output;
  bool is_splittable = false;
  bool emits_in_one_place = false;
  bool is_mergeable = false;
  uint32_t state_size = 0;  // Of an aggregator, in a group's entry.
};

inline std::string_view method_name(Operator::Kind kind) {
  constexpr std::string_view kNames[] = {"Extract", "Process", "Apply", "Reduce", "Combine", "Output", "Accumulate"};
  return kNames[static_cast<size_t>(kind)];
}

// What an operator's constructor gives: where the worker keeps its instance.
inline constexpr const char* kOperatorHandle = "Internal.Operator";

// A function, or a constant value, which is declared as a static `get_NAME`.
//
// Generated code calls the thunk `extern "C" void symbol(void* result, void* argument0, ...)`, with one pointer for
// each of `parameters`, hidden ones too. The pointer for an Arena or an `out` parameter is the object itself; every
// other one points to the argument, in its layout from stdlib/core. Where the declared type is a type parameter, it
// points to a whole Slot, and so does `result`.
struct Member {
  std::string owner;  // As in USQL_MEMBERS; for code-behind, the namespaces and classes, joined by dots.
  std::string name;
  std::string result;  // "System.Void" for none. An iterator has the type that scripts see.
  std::vector<Parameter> parameters;
  std::string symbol;
  bool is_extension = false;
  bool is_impure = false;
  bool can_throw = true;
  bool is_user_code = false;
  bool throws_only_for_null = false;
  // Code-behind only: "file:line", and why scripts cannot call the function, if they cannot.
  std::string place;
  std::string unusable_because;
  std::shared_ptr<const Operator> op;  // Of an operator's method, whose name is "op_" and its own.
};

struct Enumerator {
  std::string name;
  int32_t value = 0;
};

enum class TypeKind : uint8_t { kValue, kReference, kEnum };

// A type that has values. Static classes appear only as owners of members.
struct TypeDeclaration {
  std::string name;  // Without type arguments; "[]" for arrays. Tuples of different arity share a name.
  uint32_t arity = 0;
  TypeKind kind = TypeKind::kValue;
  uint32_t size = 0;  // Of a value; 8 for a reference.
  std::string base;
  std::vector<Enumerator> enumerators;
  std::string ops_symbol;     // An `extern "C" const TypeOps`.
  std::vector<Field> fields;  // Of a struct of the code-behind.
};

struct Declarations {
  std::vector<TypeDeclaration> types;
  std::vector<Member> members;
};

// The standard library, as read when the project was built. It lists the primitive types too.
const Declarations& library_declarations();

// The TypeOps that all anonymous types share.
inline constexpr const char* kAnonymousOpsSymbol = "usql_ops_anonymous";

}  // namespace usql::cxx

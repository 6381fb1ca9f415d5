// C# types. They are interned for the life of the process, so equal types are the same pointer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/cxx/declarations.h"

namespace usql {

struct Type;
using TypeRef = const Type*;

struct Type {
  // The kinds up to kString are those that a text file can hold, in the order of rt::ScalarType.
  enum Kind : uint8_t {
    kBool,
    kByte,
    kSByte,
    kShort,
    kUShort,
    kInt,
    kUInt,
    kLong,
    kULong,
    kFloat,
    kDouble,
    kDecimal,
    kChar,
    kDateTime,
    kGuid,
    kString,
    kObject,
    kEnum,
    kNullable,
    kArray,
    kSequence,
    kSqlArray,
    kSqlMap,
    kFunc,  // The result is the last argument.
    kAnonymous,
    kValue,      // Any other value type of the library.
    kReference,  // Any other reference type of the library.
    kStatic,     // A class that only has static members.
    kParameter,
    kNull,  // Of the literal.
    kVoid,
    kError,  // Converts to anything, so that one mistake gives one message.
  };

  Kind kind;
  std::string name;  // As .NET has it, without arguments.
  std::vector<TypeRef> arguments;
  std::vector<std::string> fields;  // Of an anonymous type, one for each argument.
  const cxx::TypeDeclaration* declaration = nullptr;

  // One of the kinds that need no name or argument.
  static TypeRef of(Kind kind);
  static TypeRef named(std::string_view name, std::vector<TypeRef> arguments, const cxx::TypeDeclaration* declaration);
  static TypeRef anonymous(std::vector<std::string> fields, std::vector<TypeRef> types);
  static TypeRef user_struct(const cxx::TypeDeclaration& declaration, std::vector<TypeRef> types);
  // kArray, kSequence or kSqlArray.
  static TypeRef collection(Kind kind, TypeRef element);
  // For "int" and the like; else null.
  static TypeRef of_keyword(std::string_view keyword);

  bool is_integer() const { return kind >= kByte && kind <= kULong; }
  bool is_real() const { return kind == kFloat || kind == kDouble; }
  bool is_number() const { return kind >= kByte && kind <= kDecimal; }
  bool is_signed() const { return kind == kSByte || kind == kShort || kind == kInt || kind == kLong || kind == kEnum; }
  // Held in a machine register, with operators that need no library.
  bool is_primitive() const { return kind <= kDouble || kind == kChar || kind == kEnum; }
  bool is_value_type() const { return kind < kString || kind == kEnum || kind == kNullable || kind == kValue; }
  bool accepts_null() const { return !is_value_type() || kind == kNullable; }
  bool has_array_layout() const { return kind == kArray || kind == kSequence || kind == kSqlArray; }
  bool is_bytes() const { return kind == kArray && arguments[0]->kind == kByte; }
  // May be sorted, grouped and joined on, and written as text.
  bool is_scalar() const { return core()->kind <= kString || is_bytes(); }
  // A struct of the code-behind is laid out as an anonymous object is.
  bool is_user_struct() const { return kind == kAnonymous && declaration != nullptr; }
  size_t arity() const { return is_user_struct() ? 0 : arguments.size(); }
  bool is_column_type() const;
  bool holds_struct() const;
  bool is_error() const { return kind == kError; }

  // T for T?; else itself.
  TypeRef core() const { return kind == kNullable ? arguments[0] : this; }
  // T? for a value type T; else itself.
  TypeRef or_null() const;
  TypeRef with_arguments(std::vector<TypeRef> others) const;
  size_t parameter_index() const { return static_cast<size_t>(name[1] - '0'); }
  // Of a value, in bytes.
  uint32_t size() const;

  // As a script would write it.
  std::string spelling() const;
};

inline constexpr std::string_view kSqlArrayName = "Microsoft.Analytics.Types.Sql.SqlArray";
inline constexpr std::string_view kSqlMapName = "Microsoft.Analytics.Types.Sql.SqlMap";

}  // namespace usql

// The types and members that a script can name: the standard library's and the code-behind's, indexed together.
#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "frontend/typed/type.h"

namespace usql {

// A member with its types. They may hold type parameters until `instantiate` has replaced them.
struct Signature {
  const cxx::Member* member = nullptr;
  TypeRef result = nullptr;
  // One for each of member->parameters; fewer where a call leaves the last ones to their C++ defaults.
  std::vector<TypeRef> parameters;

  bool has(cxx::Passing passing) const;
  // Whether a null `self` throws. A KeyValuePair is a struct in .NET, whose default is null here.
  bool needs_object() const {
    return has(cxx::Passing::kSelf) && !member->owner.starts_with("System.Collections.Generic.KeyValuePair");
  }
  bool is_iterator() const { return has(cxx::Passing::kYield) || has(cxx::Passing::kArrayYield); }
  size_t type_parameter_count() const;
  Signature instantiate(std::span<const TypeRef> bindings) const;
  // For a constructor, that of its class.
  std::string name() const;
  // As in "Substring(int startIndex)".
  std::string spelling() const;

  bool operator==(const Signature&) const = default;
};

// Whether a call has an operand for this parameter.
inline bool is_operand(const cxx::Parameter& parameter) { return parameter.passing <= cxx::Passing::kEach; }

// Replaces the type parameters that `bindings` gives a type.
TypeRef substitute(TypeRef type, std::span<const TypeRef> bindings);
bool has_type_parameters(TypeRef type);

inline constexpr std::string_view kEnumerable = "System.Linq.Enumerable";
inline constexpr std::string_view kIntrinsics = "Internal.Intrinsics";

class Library {
 public:
  // The declarations must outlive the Library.
  void add(const cxx::Declarations& declarations);

  // A type or static class by its full name, or null.
  TypeRef find_type(const std::string& name, std::vector<TypeRef> arguments = {}) const;
  // From its spelling in a declaration.
  TypeRef type_from(std::string_view text) const { return parse_type(text); }
  bool is_namespace(const std::string& name) const { return namespaces_.contains(name); }
  // The last parts of the names of the types and namespaces directly inside one.
  std::vector<std::string> names_in(const std::string& space) const;
  const cxx::TypeDeclaration* declaration_of(TypeRef type) const;
  TypeRef base_of(TypeRef type) const;

  // Those of `owner` itself, not yet instantiated.
  std::vector<Signature> members(TypeRef owner, const std::string& name) const;
  std::vector<Signature> extensions(const std::string& name) const;
  // As a script would write them.
  std::vector<std::string> member_names(TypeRef owner) const;

  // A member that the compiler itself calls, by the number of its operands.
  Signature require(std::string_view owner, const std::string& name, size_t operand_count,
                    std::span<const TypeRef> bindings = {}) const;

 private:
  using Members = std::multimap<std::string, const cxx::Member*>;

  TypeRef parse_type(std::string_view& text) const;
  TypeRef declared_type(const std::string& name, std::vector<TypeRef> arguments) const;
  std::vector<Signature> signatures(const Members& members, const std::string& name) const;
  void add_namespaces(const std::string& name);

  // Generic types are keyed as in "System.Tuple`2".
  std::unordered_map<std::string, const cxx::TypeDeclaration*> types_;
  std::unordered_map<std::string, Members> owners_;
  Members extensions_;
  std::set<std::string> namespaces_;
};

}  // namespace usql

// C++ types by the names that scripts know them by.
#pragma once

#include <clang/AST/Type.h>

#include <optional>
#include <set>
#include <string>

namespace usql::cxx {

// The text after `key` in an annotation of stdlib/core/declare.h.
std::optional<std::string> annotation(const clang::Decl& declaration, llvm::StringRef key);

// The namespaces and classes around a declaration, joined by dots.
std::string dotted_scope(const clang::Decl& declaration);
std::string dotted_name(const clang::NamedDecl& declaration);

// Whether the type is the class, or an instance of the template, that is declared as `space::name`.
bool is_class(clang::QualType type, llvm::StringRef space, llvm::StringRef name);
clang::QualType template_argument(clang::QualType type, unsigned index);

// A span of these would point into a temporary.
bool holds_span(clang::QualType type);

// These give an empty string for a type that scripts cannot have.
std::string primitive_name(clang::QualType type);
// Classes that are used through a pointer are added to `reference_types`.
std::string library_type_name(clang::QualType type, std::set<const clang::Decl*>& reference_types);
std::string user_type_name(clang::QualType type, bool is_result);

// Whether scripts can have this enum of the code-behind: its values must fit an int.
bool is_script_enum(const clang::EnumDecl& declaration);

}  // namespace usql::cxx

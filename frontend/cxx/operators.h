// Recognises the code-behind's structs, and its operators by their methods.
#pragma once

#include <clang/AST/DeclCXX.h>

#include "frontend/cxx/declarations.h"

namespace usql::cxx {

std::string place_of(const clang::Decl& declaration);
// Fully qualified, as a thunk writes it.
std::string spelling_of(clang::QualType type, const clang::ASTContext& context);

// Why a class cannot be a row or a value of a script, or nothing if it can: a plain struct of fields that scripts have.
std::string struct_fault(const clang::CXXRecordDecl& record);
Struct read_struct(const clang::CXXRecordDecl& record);

// Nothing unless the method is one by which an operator is recognised. `fault` then says what is wrong with it, if
// anything.
std::optional<Operator> read_operator(const clang::CXXRecordDecl& record, const clang::CXXMethodDecl& method,
                                      std::string& fault);
bool is_operator_class(const clang::CXXRecordDecl& record);
// These two see inherited methods too.
std::vector<clang::CXXMethodDecl*> methods_of(const clang::CXXRecordDecl& record);
const clang::CXXMethodDecl* find_method(const clang::CXXRecordDecl& record, llvm::StringRef name);

}  // namespace usql::cxx

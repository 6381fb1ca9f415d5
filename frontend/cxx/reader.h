// Reads C++ with Clang into Declarations: the standard library when the project is built, code-behind for each job.
#pragma once

#include <memory>

#include "frontend/cxx/declarations.h"

namespace clang {
class ASTUnit;
class FunctionDecl;
class NamedDecl;
}  // namespace clang

namespace usql::cxx {

// The TypeOps that the enums of code-behind share.
inline constexpr const char* kUserEnumOpsSymbol = "usql_ops_user_enum";

// The C++ side of a Member: what its thunk is written from.
struct Callee {
  const clang::NamedDecl* declaration = nullptr;
  std::string name;  // Fully qualified.
  std::string result;
  std::vector<std::string> parameters;  // Their types. Code-behind may have a leading Arena that is not among them.
  bool is_constant = false;
};

struct Reading {
  Declarations declarations;
  std::vector<Callee> callees;                          // One for each member.
  std::vector<std::string> type_names;                  // The library's: one C++ type for each declared type.
  std::vector<std::string> faults;                      // The library's: what it declares but scripts could not use.
  std::vector<Struct> structs;                          // The code-behind's, each after those of its fields.
  std::vector<const clang::FunctionDecl*> definitions;  // The code-behind's: those that other files can call.
};

// Files by their paths.
using Texts = std::vector<std::pair<std::string, std::string>>;

// One parsed source file. A Reading points into it.
class Unit {
 public:
  // `text` stands for the file at `path`, as `others` do for theirs.
  Unit(const std::string& path, const std::string& text, const std::vector<std::string>& flags,
       const Texts& others = {});
  Unit(Unit&&) noexcept;
  ~Unit();

  // False if parsing never began, as with a stale precompiled header.
  bool was_parsed() const { return ast_ != nullptr; }
  bool has_errors() const;
  // Clang's errors and warnings, as it prints them.
  const std::string& messages() const;

  // What is annotated as in stdlib/core/declare.h.
  Reading read_library();
  // What is declared outside system headers.
  Reading read_code_behind();
  // The headers that it includes, less those of the system.
  std::vector<std::string> included_files() const;

 private:
  struct Log;

  std::unique_ptr<Log> log_;
  std::unique_ptr<clang::ASTUnit> ast_;
};

}  // namespace usql::cxx

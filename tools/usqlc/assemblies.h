// The assemblies that a script references, laid out as files for Clang while the job is compiled.
#pragma once

#include <filesystem>

#include "codegen/cxx/code_behind.h"
#include "frontend/typed/library.h"
#include "runtime/catalog/step.h"

namespace usql {

class Assemblies {
 public:
  Assemblies(CodeBehind& code, Library& library) : code_(code), library_(library) {}

  // As check::Host::add_assembly.
  bool add(const std::string& name, const std::vector<catalog::Part>& files);
  void remove_files();

 private:
  CodeBehind& code_;
  Library& library_;
  std::map<std::string, bool> is_sound_;
  std::vector<std::string> folders_;
};

}  // namespace usql

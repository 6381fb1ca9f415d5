// From generated IR to machine code.
#pragma once

#include "codegen/cxx/code_behind.h"
#include "codegen/ir/module.h"

namespace llvm {
class TargetMachine;
}

namespace usql::codegen {

class Backend {
 public:
  // `cpu` is an x86 processor's name or "native". The bitcode has the helpers that generated code inlines.
  Backend(std::string cpu, const CodeBehind& code_behind, std::string bitcode_path);
  ~Backend();

  // What the code needs of a processor, as "avx2,bmi2".
  std::string features() const;

  // Each links in the helpers and the code-behind, and optimises. The module is of no use afterwards.
  std::vector<std::string> object_files(ir::Module& module) const;
  std::string text(ir::Module& module) const;

 private:
  llvm::Module& checked(ir::Module& module) const;

  std::string cpu_;
  const CodeBehind& code_behind_;
  std::string bitcode_path_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace usql::codegen

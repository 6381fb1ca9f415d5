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
  // `cpu` is an x86 processor's name or "native".
  explicit Backend(const std::string& cpu);
  ~Backend();

  // What the code needs of a processor, as "avx2,bmi2".
  std::string features() const;

  // Links in the helpers that the module inlines and the code-behind, and optimises the whole.
  void optimize(ir::Module& module, const CodeBehind& code_behind, const std::string& bitcode_path);
  std::string object_file(ir::Module& module);
  static std::string text(ir::Module& module);

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace usql::codegen

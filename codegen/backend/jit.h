// Runs generated code in the compiler's own process, against its copy of the library.
#pragma once

#include "codegen/ir/module.h"

namespace llvm::orc {
class LLJIT;
}

namespace usql::codegen {

class Jit {
 public:
  Jit();
  ~Jit();

  // Compiles the module, which it empties, and returns the address of an exported function. Names must be new.
  void* load(ir::Module& module, const std::string& name);

 private:
  std::unique_ptr<llvm::orc::LLJIT> jit_;
};

}  // namespace usql::codegen

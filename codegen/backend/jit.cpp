#include "codegen/backend/jit.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

#include <stdexcept>

namespace usql::codegen {
namespace {

template <class X>
X take(llvm::Expected<X> result) {
  if (!result) throw std::runtime_error("cannot evaluate a constant: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

}  // namespace

Jit::Jit() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::orc::JITTargetMachineBuilder machine = take(llvm::orc::JITTargetMachineBuilder::detectHost());
  machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  jit_ = take(llvm::orc::LLJITBuilder().setJITTargetMachineBuilder(std::move(machine)).create());
}

Jit::~Jit() = default;

void* Jit::load(ir::Module& module, const std::string& name) {
  auto [context, code] = module.release();
  llvm::cantFail(jit_->addIRModule({std::move(code), std::move(context)}));
  return take(jit_->lookup(name)).toPtr<void*>();
}

}  // namespace usql::codegen

// Links modules and takes the processor out of their functions.
#include "codegen/cxx/modules.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <stdexcept>

namespace usql {
namespace {

struct Messages : llvm::DiagnosticHandler {
  explicit Messages(std::string& text) : stream(text) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    return true;
  }

  llvm::raw_string_ostream stream;
};

llvm::StringRef features_of(const llvm::Function& function) {
  return function.getFnAttribute("target-features").getValueAsString();
}

void forget_processor(llvm::Module& module) {
  // A `target` attribute only adds features, so the shortest list is that of the command line.
  llvm::StringRef usual;
  for (const llvm::Function& function : module) {
    const llvm::StringRef features = features_of(function);
    if (!features.empty() && (usual.empty() || features.size() < usual.size())) usual = features;
  }
  for (llvm::Function& function : module) {
    if (features_of(function) == usual) function.removeFnAttr("target-features");
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("tune-cpu");
  }
}

}  // namespace

std::unique_ptr<llvm::Module> merge_for_inlining(std::vector<std::unique_ptr<llvm::Module>> modules) {
  std::unique_ptr<llvm::Module> merged = std::move(modules.front());
  llvm::LLVMContext& context = merged->getContext();
  std::string clash;
  // LLVM's own handler would end the process.
  std::unique_ptr<llvm::DiagnosticHandler> previous = context.getDiagnosticHandler();
  context.setDiagnosticHandler(std::make_unique<Messages>(clash));
  bool failed = false;
  for (size_t i = 1; i < modules.size() && !failed; ++i)
    failed = llvm::Linker::linkModules(*merged, std::move(modules[i]));
  context.setDiagnosticHandler(std::move(previous));
  if (failed) throw std::runtime_error("the C++ files do not link: " + clash);
  forget_processor(*merged);
  return merged;
}

}  // namespace usql

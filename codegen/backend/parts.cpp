#include "codegen/backend/parts.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>

namespace usql::codegen {
namespace {

// Each part reads the library and sets up its passes. So a second one needs some work, and further ones need much.
constexpr size_t kLeastCallsToCut = 20;
constexpr size_t kCallsPerFurtherPart = 1000;
constexpr size_t kMostParts = 4;

// Only the runtime calls it, so no optimiser would have seen it together with a caller.
bool is_callback(const llvm::Function& function) {
  const auto is_outside_hot_code = [](const llvm::User* user) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
    return !instruction || instruction->getFunction()->hasOptNone();
  };
  return !function.isDeclaration() && !function.hasOptNone() &&
         !function.hasFnAttribute(llvm::Attribute::AlwaysInline) && llvm::all_of(function.users(), is_outside_hot_code);
}

// Most of what is compiled comes from the helpers that are inlined.
size_t count_calls(const llvm::Function& function) {
  return 1 + llvm::count_if(llvm::instructions(function), llvm::IsaPred<llvm::CallBase>);
}

}  // namespace

std::optional<Parts> Parts::cut(llvm::Module& module) {
  std::vector<std::pair<size_t, llvm::Function*>> callbacks;
  size_t total = 0;
  for (llvm::Function& function : module) {
    if (is_callback(function)) total += callbacks.emplace_back(count_calls(function), &function).first;
  }
  std::ranges::stable_sort(callbacks, std::greater(), [](const auto& each) { return each.first; });
  if (callbacks.empty() || total - callbacks.front().first < kLeastCallsToCut) return std::nullopt;
  Parts parts;
  parts.count_ = std::min(2 + (total - callbacks.front().first) / kCallsPerFurtherPart, kMostParts);

  // `main` and the start are quick to compile, and stay out of the first part, which gets the largest function.
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() && !function.hasLocalLinkage()) parts.homes_.emplace(function.getName(), 1);
  }
  std::vector<size_t> loads(parts.count_);
  for (const auto& [calls, function] : callbacks) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += calls;
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    parts.homes_.emplace(function->getName(), lightest - loads.begin());
  }
  // The linker gives each variable and constant one address, which may stand for a type. Every part sees its value.
  for (size_t number = 0; llvm::GlobalVariable& data : module.globals()) {
    if (!data.hasLocalLinkage()) continue;
    data.setName("usql.data." + std::to_string(number++));
    data.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
  }
  llvm::raw_string_ostream stream(parts.bitcode_);
  llvm::WriteBitcodeToFile(module, stream);
  return parts;
}

std::unique_ptr<llvm::Module> Parts::load(size_t part, llvm::LLVMContext& context) const {
  auto module = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode_, "job"}, context));
  for (llvm::Function& function : *module) {
    const auto home = homes_.find(function.getName());
    if (home != homes_.end() && home->second != part) function.deleteBody();
  }
  llvm::cantFail(module->materializeAll());
  return module;
}

}  // namespace usql::codegen

// Cuts a generated module into parts, which are optimised and compiled at the same time, and linked together.
//
// The cut depends on the module alone, so a job has the same bytes however many cores built it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace usql::codegen {

class Parts {
 public:
  // Nothing if the module has too little to share out. Otherwise it is of no further use.
  static std::optional<Parts> cut(llvm::Module& module);

  size_t count() const { return count_; }
  // Any thread may call this, with a context of its own.
  std::unique_ptr<llvm::Module> load(size_t part, llvm::LLVMContext& context) const;

 private:
  size_t count_ = 0;
  std::string bitcode_;
  // For each function that only one part defines. Every part has its own copy of the others.
  std::map<std::string, size_t, std::less<>> homes_;
};

}  // namespace usql::codegen

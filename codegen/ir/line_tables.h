// The DWARF line tables of a module, for the profiler, perf and gdb. They hold no folder and no time.
#pragma once

#include <map>
#include <memory>

#include "codegen/ir/module.h"

namespace llvm {
class DIBuilder;
class DIFile;
class DILocation;
class DISubprogram;
class Function;
}  // namespace llvm

namespace usql::ir {

class LineTables {
 public:
  explicit LineTables(llvm::Module& module);
  ~LineTables();

  // The script is first.
  void add_source(uint32_t source, const std::string& name);
  void begin_function(llvm::Function& function, const Place& place);
  // An operator appears as a function that is inlined wherever it has code, from the first place that named it.
  llvm::DILocation* location(const llvm::Function& function, const Place& place);
  void finish();

 private:
  llvm::DISubprogram* add_subprogram(const std::string& name, const Place& place);
  llvm::DILocation* location_in(llvm::DISubprogram* scope, const Place& place, llvm::DILocation* caller);

  std::unique_ptr<llvm::DIBuilder> builder_;
  std::map<uint32_t, llvm::DIFile*> files_;
  std::map<uint32_t, std::pair<llvm::DISubprogram*, Place>> operators_;
};

}  // namespace usql::ir

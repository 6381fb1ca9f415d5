// No folder is left in the tables, so that the same sources give the same bytes wherever they are built.
#include "codegen/cxx/line_tables.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "runtime/profile/names.h"

namespace usql {

void keep_own_line_tables(llvm::Module& module, const std::map<std::string, std::string>& names) {
  constexpr unsigned kFileOperand = 0;
  constexpr unsigned kScopeOperand = 1;
  constexpr unsigned kNameOperand = 2;
  llvm::LLVMContext& context = module.getContext();
  // Null for a file that is not the user's.
  std::map<const llvm::DIFile*, llvm::DIFile*> renamed;
  const auto own_file = [&](const llvm::DIFile* file) {
    const auto [entry, is_new] = renamed.try_emplace(file);
    if (!is_new || file == nullptr) return entry->second;
    llvm::SmallString<256> path = file->getFilename();
    llvm::sys::path::make_absolute(file->getDirectory(), path);
    for (const auto& [own_path, name] : names) {
      if (file->getFilename() == own_path || llvm::sys::fs::equivalent(path, own_path))
        entry->second = llvm::DIFile::get(context, name, ".");
    }
    return entry->second;
  };

  llvm::DebugInfoFinder finder;
  for (llvm::Function& function : module) {
    llvm::DISubprogram* subprogram = function.getSubprogram();
    if (subprogram == nullptr) continue;
    if (own_file(subprogram->getFile()) == nullptr) {
      llvm::stripDebugInfo(function);
    } else {
      subprogram->replaceOperandWith(kNameOperand,
                                     llvm::MDString::get(context, rt::plain_name(function.getName().str().c_str())));
    }
  }
  finder.processModule(module);
  const auto rename = [&](llvm::DIScope* scope) {
    llvm::DIFile* file = own_file(scope->getFile());
    if (file == nullptr) file = llvm::DIFile::get(context, rt::file_name(scope->getFilename()), ".");
    scope->replaceOperandWith(kFileOperand, file);
    return file;
  };
  for (llvm::DICompileUnit* unit : finder.compile_units()) rename(unit);
  for (llvm::DISubprogram* subprogram : finder.subprograms())
    subprogram->replaceOperandWith(kScopeOperand, rename(subprogram));
  for (llvm::DIScope* scope : finder.scopes()) {
    if (llvm::isa<llvm::DILexicalBlockBase>(scope)) rename(scope);
  }
}

}  // namespace usql

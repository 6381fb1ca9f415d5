// Library bitcode has no line tables, so what is inlined from it takes the line of its call.
#include "codegen/ir/line_tables.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>

#include "runtime/profile/names.h"

namespace usql::ir {

LineTables::LineTables(llvm::Module& module) : builder_(std::make_unique<llvm::DIBuilder>(module)) {
  // Version 4 has all that line tables need, and older tools read it too.
  module.addModuleFlag(llvm::Module::Max, "Dwarf Version", 4);
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
}

LineTables::~LineTables() = default;

void LineTables::add_source(uint32_t source, const std::string& name) {
  llvm::DIFile* file = files_[source] = builder_->createFile(name, ".");
  if (source == 0)
    builder_->createCompileUnit(llvm::dwarf::DW_LANG_C, file, "usqlc", true, "", 0, "",
                                llvm::DICompileUnit::LineTablesOnly);
}

llvm::DISubprogram* LineTables::add_subprogram(const std::string& name, const Place& place) {
  llvm::DIFile* file = files_.at(place.source);
  return builder_->createFunction(
      file, name, "", file, place.line, builder_->createSubroutineType(builder_->getOrCreateTypeArray({})), place.line,
      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagOptimized);
}

void LineTables::begin_function(llvm::Function& function, const Place& place) {
  function.setSubprogram(add_subprogram(function.getName().str(), place));
}

llvm::DILocation* LineTables::location_in(llvm::DISubprogram* scope, const Place& place, llvm::DILocation* caller) {
  llvm::DIFile* file = files_.at(place.source);
  llvm::DILocalScope* inner = scope;
  if (file != scope->getFile()) inner = builder_->createLexicalBlockFile(scope, file);
  return llvm::DILocation::get(scope->getContext(), place.line, 0, inner, caller);
}

llvm::DILocation* LineTables::location(const llvm::Function& function, const Place& place) {
  if (place.operator_id == 0) return location_in(function.getSubprogram(), place, nullptr);
  auto& [scope, home] = operators_[place.operator_id];
  if (scope == nullptr) {
    scope = add_subprogram(std::string(rt::kOperatorPrefix) + std::to_string(place.operator_id), place);
    home = place;
  }
  return location_in(scope, place, location_in(function.getSubprogram(), home, nullptr));
}

void LineTables::finish() { builder_->finalize(); }

}  // namespace usql::ir

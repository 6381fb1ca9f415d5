// Parses one file with libTooling.
#include "frontend/cxx/reader.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Tooling/Tooling.h>

#include "frontend/cxx/file_system.h"
#include "frontend/cxx/walker.h"

namespace usql::cxx {

struct Unit::Log {
  std::string text;
  llvm::raw_string_ostream stream{text};
  clang::DiagnosticOptions options;
  clang::TextDiagnosticPrinter printer{stream, options};
};

Unit::Unit(const std::string& path, const std::string& text, const std::vector<std::string>& flags, const Texts& others)
    : log_(std::make_unique<Log>()),
      ast_(clang::tooling::buildASTFromCodeWithArgs(
          text, flags, path, USQL_CLANG, std::make_shared<clang::PCHContainerOperations>(),
          clang::tooling::getClangStripDependencyFileAdjuster(), others, &log_->printer, file_system(flags))) {
  // Reading may instantiate templates, which can give messages.
  if (ast_) log_->printer.BeginSourceFile(ast_->getLangOpts(), &ast_->getPreprocessor());
}

Unit::Unit(Unit&&) noexcept = default;
Unit::~Unit() = default;

bool Unit::has_errors() const { return !ast_ || log_->printer.getNumErrors() > 0; }

const std::string& Unit::messages() const { return log_->text; }

Reading Unit::read_library() { return cxx::read_library(*ast_); }

Reading Unit::read_code_behind() { return cxx::read_code_behind(*ast_); }

std::vector<std::string> Unit::included_files() const {
  const clang::SourceManager& sources = ast_->getSourceManager();
  std::set<std::string> paths;
  for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
    const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
    if (!entry.isFile() || isSystem(entry.getFile().getFileCharacteristic())) continue;
    const clang::SourceLocation directive = entry.getFile().getIncludeLoc();
    if (directive.isInvalid() || sources.isWrittenInBuiltinFile(directive)) continue;
    if (const auto file = entry.getFile().getContentCache().OrigEntry) paths.insert(file->getName().str());
  }
  return {paths.begin(), paths.end()};
}

}  // namespace usql::cxx

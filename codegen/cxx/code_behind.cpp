// Each file is parsed twice: alone, for its declarations, and then with the thunks that the script calls appended.
// A precompiled header makes both cheap.
#include "codegen/cxx/code_behind.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

#include "codegen/cxx/line_tables.h"
#include "codegen/cxx/modules.h"
#include "codegen/cxx/thunks.h"
#include "codegen/link/installation.h"
#include "codegen/link/process.h"
#include "frontend/cxx/file_system.h"
#include "frontend/cxx/globals.h"
#include "frontend/cxx/reader.h"
#include "runtime/profile/names.h"

namespace usql {
namespace {

constexpr const char* kPrelude = USQL_HEADERS "/precompiled.h";

class EmitModule : public clang::EmitLLVMOnlyAction {
 public:
  EmitModule(llvm::LLVMContext& context, std::unique_ptr<llvm::Module>& module)
      : EmitLLVMOnlyAction(&context), module_(module) {}

 private:
  void EndSourceFileAction() override {
    EmitLLVMOnlyAction::EndSourceFileAction();
    module_ = takeModule();
  }

  std::unique_ptr<llvm::Module>& module_;
};

std::vector<std::string> with(std::vector<std::string> flags, std::initializer_list<std::string> more) {
  flags.insert(flags.end(), more);
  return flags;
}

}  // namespace

struct CodeBehind::File {
  std::string path;
  std::string text;
  cxx::Texts others;
  std::vector<std::string> flags;
  std::optional<cxx::Unit> unit;
  cxx::Reading reading;
  std::map<std::string, std::string> thunks;
};

struct CodeBehind::Origin {
  File& file;
  const cxx::Callee& callee;
  std::string symbol_stem;
  std::optional<bool> has_writable_globals;
};

CodeBehind::CodeBehind(std::vector<std::string> source_paths, const std::vector<std::string>& include_folders,
                       const std::string& cpu, bool sanitize)
    : paths_(std::move(source_paths)), flags_{USQL_CODE_BEHIND_FLAGS}, sanitize_(sanitize) {
  flags_ =
      with(flags_, {"-march=" + cpu, "-ivfsoverlay", support_file("include.yaml"), "-isystem", USQL_HEADERS, "-xc++"});
  for (const std::string& folder : include_folders) flags_.push_back("--include-directory=" + folder);
}

CodeBehind::~CodeBehind() = default;

bool CodeBehind::read() {
  bool is_sound = true;
  for (const std::string& path : paths_) {
    const std::optional<std::string> text = read_whole_file(path);
    if (!text) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    // Clang would read a leading - or @ as a flag or a response file.
    is_sound &= read_file({path.find_first_of("-@") == 0 ? "./" + path : path, *text});
  }
  return is_sound;
}

const cxx::Declarations* CodeBehind::add(const cxx::Texts& files, size_t source) {
  const cxx::Declarations& added = declarations_.emplace_back();
  cxx::Texts others = files;
  others.erase(others.begin() + static_cast<ptrdiff_t>(source));
  return read_file({files[source].first, files[source].second, others}) ? &added : nullptr;
}

bool CodeBehind::read_file(File unread) {
  File& file = *files_.emplace_back(std::make_unique<File>(std::move(unread)));
  file.flags = with(flags_, {"-include-pch", support_file("marshal.pch")});
  file.unit.emplace(file.path, file.text, file.flags, file.others);
  // The precompiled header serves one processor, and only until a header changes.
  if (!file.unit->was_parsed()) {
    file.flags = with(flags_, {"-include", kPrelude});
    file.unit.emplace(file.path, file.text, file.flags, file.others);
  }
  if (!file.unit->has_errors()) add_declarations(file);
  // Notes are to name the headers where they really are.
  llvm::errs() << llvm::join(llvm::split(file.unit->messages(), USQL_HEADERS "/"), support_file("include/"));
  list(file.path, file.text);
  for (const auto& [path, text] : file.others) list(path, text);
  for (const std::string& header : file.unit->was_parsed() ? file.unit->included_files() : std::vector<std::string>{})
    list(header, read_whole_file(header).value_or(""));
  return !file.unit->has_errors();
}

void CodeBehind::list(const std::string& path, const std::string& text) {
  const auto [entry, is_new] = listed_names_.try_emplace(path, rt::unique_name(listings_, path));
  if (is_new) listings_.push_back({entry->second, true, text});
}

void CodeBehind::add_declarations(File& file) {
  file.reading = file.unit->read_code_behind();
  // What a header declares is read again in each file that includes it.
  for (const cxx::TypeDeclaration& type : file.reading.declarations.types) {
    const auto has_it = [&](const cxx::Declarations& each) {
      return std::ranges::contains(each.types, type.name, &cxx::TypeDeclaration::name);
    };
    if (std::ranges::none_of(declarations_, has_it)) declarations_.back().types.push_back(type);
  }
  std::set<std::pair<std::string, std::vector<std::string>>> known;
  for (const auto& origin : origins_) known.emplace(origin->callee.name, origin->callee.parameters);
  for (const auto& [member, callee] : llvm::zip_equal(file.reading.declarations.members, file.reading.callees)) {
    if (known.contains({callee.name, callee.parameters})) continue;
    origins_.emplace_back(
        new Origin{file, callee, "usql_user_" + member.name + "_" + std::to_string(origins_.size()) + "_"});
    declarations_.back().members.push_back(member);
  }
}

CodeBehind::Origin& CodeBehind::origin_of(const cxx::Member& member) const {
  size_t index = 0;
  for (const cxx::Declarations& each : declarations_) {
    for (const cxx::Member& other : each.members) {
      if (&other == &member) return *origins_[index];
      ++index;
    }
  }
  throw std::logic_error("a member is not the code-behind's");
}

std::string CodeBehind::thunk_for(const cxx::Member& member, size_t parameter_count) {
  const Origin& origin = origin_of(member);
  std::string symbol = origin.symbol_stem + std::to_string(parameter_count);
  origin.file.thunks[symbol] = thunk_source(symbol, member, origin.callee, parameter_count);
  return symbol;
}

std::unique_ptr<llvm::Module> CodeBehind::compile(llvm::LLVMContext& context) const {
  std::vector<std::unique_ptr<llvm::Module>> modules;
  for (const auto& file : files_) {
    std::string text = file->text + "\n\n#line 1 \"<calls from the script>\"\n";
    for (const cxx::Struct& declared : file->reading.structs) text += struct_source(declared);
    for (const auto& [symbol, source] : file->thunks) text += source;
    // Optimising waits until the pipelines have been linked in. Warnings were printed by read().
    const std::vector<std::string> flags =
        sanitize_ ? with(flags_, {"-w", "-include", kPrelude, "-O1", "-gdwarf-4", "-gline-tables-only",
                                  "-fsanitize=address,undefined", "-fno-sanitize-recover=all"})
                  : with(file->flags, {"-w", "-gdwarf-4", "-gline-tables-only", "-gno-column-info", "-Xclang",
                                       "-disable-llvm-passes"});
    std::unique_ptr<llvm::Module>& module = modules.emplace_back();
    cxx::Texts texts{{file->path, text}};
    texts.append_range(file->others);
    if (!clang::tooling::runToolOnCodeWithArgs(std::make_unique<EmitModule>(context, module), text,
                                               cxx::file_system(flags, texts), flags, file->path, USQL_CLANG) ||
        !module) {
      throw std::runtime_error("cannot compile the script's calls to " + file->path);
    }
    // A file may have a `main` for trying its functions out; the job has its own.
    if (llvm::Function* entry = module->getFunction("main"); entry && entry->use_empty()) entry->eraseFromParent();
    if (!sanitize_) keep_own_line_tables(*module, listed_names_);
  }
  return modules.empty() ? nullptr : merge_for_inlining(std::move(modules));
}

bool CodeBehind::has_writable_globals(const cxx::Member& member) const {
  Origin& origin = origin_of(member);
  if (!origin.has_writable_globals) {
    std::vector<const clang::FunctionDecl*> definitions;
    for (const auto& file : files_) llvm::append_range(definitions, file->reading.definitions);
    origin.has_writable_globals = cxx::reaches_writable_global(*origin.callee.declaration, definitions);
  }
  return *origin.has_writable_globals;
}

std::vector<std::string> CodeBehind::included_files() const {
  std::vector<std::string> paths = paths_;
  for (const auto& file : llvm::ArrayRef(files_).take_front(paths_.size())) {
    if (file->unit->was_parsed()) llvm::append_range(paths, file->unit->included_files());
  }
  return paths;
}

}  // namespace usql

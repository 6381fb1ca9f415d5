// A step of the project's build, which turns the library's declarations into everything else that must know them.
//
//   usql_declare generate ROOT FOLDER    reads the two library.h; writes the table, the thunks and the page
//   usql_declare merge OUTPUT INPUT...   links bitcode into the one file that jobs inline from
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>

#include <set>

#include "codegen/cxx/modules.h"
#include "codegen/link/process.h"
#include "frontend/cxx/reader.h"
#include "frontend/cxx/table.h"
#include "tools/declare/page.h"

namespace usql {
namespace {

constexpr const char* kIncludes = "#include \"stdlib/library.h\"\n#include \"runtime/formats/library.h\"\n";

constexpr const char* kThunkSupport = R"(
namespace {
enum class UserEnum : int32_t {};
template <class X>
USQL_INLINE inline std::remove_reference_t<X>& at(void* place) { return *static_cast<std::remove_reference_t<X>*>(place); }
template <class Signature>
using Exactly = Signature*;
}

extern "C" {
)";

// An unchanged file keeps its time, so that what is built from it is not built again.
void update_file(const std::string& path, const std::string& content) {
  if (read_whole_file(path) == content) return;
  TemporaryFile staged(path);
  staged.write(content);
  staged.rename_to(path);
}

std::string table_source(const cxx::Declarations& declarations) {
  constexpr size_t kBytesPerLine = 100;
  const std::string table = cxx::write_table(declarations);
  std::string source = "#include \"frontend/cxx/table.h\"\n\nstatic constexpr char kTable[] =\n";
  llvm::raw_string_ostream out(source);
  for (size_t start = 0; start < table.size(); start += kBytesPerLine) {
    out << '"';
    out.write_escaped(llvm::StringRef(table).substr(start, kBytesPerLine)) << "\"\n";
  }
  return source + R"(;

const usql::cxx::Declarations& usql::cxx::library_declarations() {
  static const Declarations* const declarations = new Declarations(read_table({kTable, sizeof kTable - 1}));
  return *declarations;
}
)";
}

std::string thunk(const cxx::Member& member, const cxx::Callee& callee) {
  std::string parameters;
  std::vector<std::string> arguments;
  for (const std::string& type : callee.parameters) {
    const std::string name = "a" + std::to_string(arguments.size());
    parameters += ", void* " + name;
    arguments.push_back("at<" + type + ">(" + name + ")");
  }
  // The cast picks this very overload.
  std::string value = callee.is_constant
                          ? callee.name
                          : llvm::formatv("static_cast<Exactly<{0}({1})>>({2})({3})", callee.result,
                                          llvm::join(callee.parameters, ", "), callee.name, llvm::join(arguments, ", "))
                                .str();
  if (callee.result != "void") value = "at<" + callee.result + ">(result) = " + value;
  return "USQL_INLINE void " + member.symbol + "([[maybe_unused]] void* result" + parameters + ") { " + value + "; }\n";
}

std::string thunks_source(const cxx::Reading& library) {
  std::string source = std::string(kIncludes) + kThunkSupport;
  const auto add_ops = [&](const std::string& symbol, const std::string& type) {
    source += "extern constinit const usql::TypeOps " + symbol + " = usql::make_ops<" + type + ">();\n";
  };
  for (const auto& [type, name] : llvm::zip_equal(library.declarations.types, library.type_names))
    add_ops(type.ops_symbol, name);
  add_ops(cxx::kAnonymousOpsSymbol, "usql::Anonymous*");
  add_ops(cxx::kUserEnumOpsSymbol, "UserEnum");
  std::set<std::string> written;
  for (const auto& [member, callee] : llvm::zip_equal(library.declarations.members, library.callees)) {
    if (written.insert(member.symbol).second) source += thunk(member, callee);
  }
  return source + "}\n";
}

int generate(const std::string& root, const std::string& folder) {
  cxx::Unit unit(folder + "/library.cpp", kIncludes, {"-std=c++23", USQL_GCC_FLAG, "-DFMT_HEADER_ONLY", "-I" + root});
  const cxx::Reading library = unit.has_errors() ? cxx::Reading() : unit.read_library();
  llvm::errs() << unit.messages();
  for (const std::string& fault : library.faults) llvm::errs() << "error: " << fault << "\n";
  if (unit.has_errors() || !library.faults.empty()) return 1;
  update_file(folder + "/library_table.cpp", table_source(library.declarations));
  update_file(folder + "/thunks.cpp", thunks_source(library));
  update_file(folder + "/library.md", library_page(library.declarations));
  return 0;
}

int merge(const std::string& output, llvm::ArrayRef<std::string> inputs) {
  llvm::LLVMContext context;
  std::vector<std::unique_ptr<llvm::Module>> modules;
  for (const std::string& input : inputs) {
    llvm::SMDiagnostic error;
    modules.push_back(llvm::parseIRFile(input, error, context));
    if (!modules.back()) throw std::runtime_error(input + ": " + error.getMessage().str());
  }
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(*merge_for_inlining(std::move(modules)), out);
  update_file(output, bitcode);
  return 0;
}

}  // namespace
}  // namespace usql

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "generate") return usql::generate(words[1], words[2]);
  if (words.size() >= 3 && words[0] == "merge") return usql::merge(words[1], llvm::ArrayRef(words).drop_front(2));
  llvm::errs() << "usage: usql_declare generate ROOT FOLDER | merge OUTPUT INPUT...\n";
  return 2;
} catch (const std::exception& error) {
  llvm::errs() << "error: " << error.what() << "\n";
  return 1;
}

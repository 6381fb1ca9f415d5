// The compiler: `usqlc build`, `check` and `explain`, as a list of passes; and `usqlc profile`.
#include <llvm/TargetParser/X86TargetParser.h>
#include <pthread.h>

#include <cstdio>

#include "codegen/backend/backend.h"
#include "codegen/cxx/code_behind.h"
#include "codegen/evaluator.h"
#include "codegen/link/depfile.h"
#include "codegen/link/installation.h"
#include "codegen/operators/description.h"
#include "codegen/operators/program.h"
#include "frontend/check/check.h"
#include "frontend/plan/explain.h"
#include "frontend/plan/optimize.h"
#include "frontend/plan/reach.h"
#include "frontend/syntax/parse.h"
#include "runtime/job/errors.h"
#include "tools/usqlc/cache.h"

namespace usql {
namespace {

namespace fs = std::filesystem;

// Passes recurse over trees, whose depth the parser bounds. Only the pages that are touched cost memory.
constexpr unsigned kStackBytes = 1U << 30;

constexpr Message kWritableGlobal{"writable-global", "'{}' can reach a writable global, so this job runs on one thread",
                                  Severity::kWarning};

std::vector<std::string> code_paths(const Options& options) {
  std::vector<std::string> paths;
  if (fs::exists(options.script + ".cpp")) paths.push_back(options.script + ".cpp");
  for (const std::string& path : options.code) {
    if (!fs::is_regular_file(path)) throw UsageError("--code: there is no file '" + path + "'");
    if (std::ranges::none_of(paths, [&](const std::string& other) { return fs::equivalent(path, other); }))
      paths.push_back(path);
  }
  return paths;
}

class Compilation {
 public:
  explicit Compilation(const Options& options)
      : options_(options), code_behind_(code_paths(options), options.include_folders, options.cpu, options.sanitize) {}

  // Each pass returns whether the next may run.
  bool run() {
    check_flags();
    if (!parse()) return false;
    if (options_.syntax_only) return true;
    if (!code_behind_.read()) return false;
    if (!plan()) return false;
    if (options_.command == Options::Command::kExplain) std::fputs(explain().c_str(), stdout);
    if (options_.command != Options::Command::kBuild) return true;
    return build();
  }

  void print_diagnostics() {
    std::fputs(diagnostics_.render().c_str(), stderr);
    diagnostics_.truncate(0);
  }

 private:
  void check_flags() const {
    if (options_.cpu != "native" && llvm::X86::parseArchX86(options_.cpu, true) == llvm::X86::CK_None) {
      throw UsageError("--cpu: there is no processor '" + options_.cpu + "'; try x86-64, x86-64-v3 or native");
    }
    for (const std::string& input : input_files()) {
      std::error_code absent;
      if (fs::equivalent(input, options_.output, absent)) throw UsageError("-o would overwrite " + input);
    }
  }

  bool parse() {
    script_ = parse_script(sources_, load_script(sources_, options_.script), diagnostics_);
    return !diagnostics_.has_errors();
  }

  bool plan() {
    library_.add(cxx::library_declarations());
    library_.add(code_behind_.declarations());
    const check::Host host{sources_, options_.parameters, options_.database,
                           std::bind_front(&Compilation::add_assembly, this)};
    if (options_.database != catalog::kDefaultDatabase && !evaluator_.open_catalog()->find({options_.database}))
      throw UsageError("--database: the catalog has no database '" + options_.database + "'");
    plan_ = check::check_script(script_, library_, host, evaluator_, diagnostics_);
    if (diagnostics_.has_errors()) return false;
    check_parameters();
    plan::optimize(*plan_, evaluator_, !options_.no_optimize);
    return true;
  }

  bool add_assembly(const std::string& name, const std::vector<catalog::Part>& files) {
    const auto [known, is_new] = assemblies_.emplace(name, true);
    cxx::Texts texts;
    for (const catalog::Part& file : files) texts.emplace_back(name + "/" + file.name, file.value);
    for (size_t i = 0; is_new && i < files.size(); ++i) {
      if (i != 0 && !files[i].name.ends_with(".cpp")) continue;
      const cxx::Declarations* declarations = code_behind_.add(texts, i);
      if (declarations != nullptr) library_.add(*declarations);
      known->second &= declarations != nullptr;
    }
    return known->second;
  }

  void check_parameters() const {
    for (const auto& [name, value] : options_.parameters) {
      const auto parameter = std::ranges::find_if(plan_->variables, [&](const plan::Variable& variable) {
        return variable.is_external && variable.name == "@" + name;
      });
      if (parameter == plan_->variables.end())
        throw UsageError("--param " + name + ": the script has no such parameter");
      codegen::Evaluator::built_value(*parameter);
    }
  }

  // Whether some function of the code-behind that the job calls is unsafe on several threads.
  bool needs_single_worker() {
    bool found = false;
    const auto warn = [&](const Expr& node) {
      const cxx::Member* member = node.op == Op::kCall ? node.callee.member : nullptr;
      if (!member || !member->is_user_code || !code_behind_.has_writable_globals(*member)) return false;
      diagnostics_
          .report(node.span, kWritableGlobal, member->op || member->name == "New" ? member->owner : member->name)
          .note("make it const, thread_local or atomic, or mark the function USQL_THREAD_SAFE");
      return found = true;
    };
    for (const ExprPtr& root : plan_->roots()) any_node(*root, warn);
    for (const plan::Node* node : plan_->live_nodes()) {
      const auto* aggregate = node->as<plan::Aggregate>();
      for (const plan::FoldCall& call : aggregate ? aggregate->calls : std::vector<plan::FoldCall>{}) {
        warn({.op = Op::kCall, .span = call.span, .callee = {call.aggregator}});
      }
    }
    return found;
  }

  std::string explain() const {
    if (!options_.html) return plan::explain(*plan_, sources_);
    ir::Module module;
    codegen::Places places(module);
    places.use_sources(sources_, code_behind_.listings());
    return rt::to_html(codegen::describe_job(*plan_, sources_, places));
  }

  Reach reach() const { return {plan::reaches_stores(*plan_), plan::reaches_databases(*plan_)}; }

  bool build() {
    const codegen::Backend backend(options_.cpu, code_behind_, support_file("inline.bc"));
    auto& module = *new ir::Module;
    codegen::generate_program(
        module, *plan_, library_, sources_,
        {options_.cpu, backend.features(), needs_single_worker(), code_behind_.listings(), version(),
         shared_libraries(reach(), options_.sanitize)},
        [&](const cxx::Member& member, size_t count) { return code_behind_.thunk_for(member, count); });
    print_diagnostics();
    if (options_.emit_llvm) return write_text(backend.text(module));
    const std::vector<std::string> objects = backend.object_files(module);
    list_inputs();
    return link_job(objects, options_.output, options_.libraries, options_.sanitize, reach());
  }

  bool write_text(const std::string& text) const {
    if (options_.output == "-") return std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
    TemporaryFile file(options_.output);
    file.write(text);
    file.rename_to(options_.output);
    return true;
  }

  // Some are there only in that a file at that path would change the job.
  std::vector<std::string> input_files() const {
    std::vector<std::string> paths = code_behind_.included_files();
    paths.insert(paths.end(), {options_.script, options_.script + ".cpp"});
    if (plan_) paths.append_range(plan_->files_read);
    paths.append_range(library_candidates(options_.libraries));
    return paths;
  }

  void list_inputs() const {
    if (!options_.depfile.empty()) write_depfile(options_.depfile, options_.output, input_files());
    // A job in which an IF was decided holds only as long as its parameters and files stay as they are.
    if (options_.inputs_list.empty() || plan_->depends_on_files) return;
    std::string list;
    for (const std::string& path : input_files()) list += kFileInput + path + '\0';
    for (const auto& [name, value] : options_.parameters) list += kParameterInput + name + '\0';
    for (const catalog::Name& name : plan_->consulted) {
      for (const std::string& part : {name.database, name.schema, name.object}) list += kObjectInput + part + '\0';
    }
    TemporaryFile file(options_.inputs_list);
    file.write(list);
    file.rename_to(options_.inputs_list);
  }

  const Options& options_;
  Sources sources_;
  Diagnostics diagnostics_{sources_};
  ast::Script script_;
  CodeBehind code_behind_;
  Library library_;
  std::map<std::string, bool> assemblies_;  // Whether each was read without errors.
  codegen::Evaluator evaluator_{library_, options_.data_root};
  std::unique_ptr<plan::Plan> plan_;
};

int show_profile(const Options& options) try {
  const std::vector<std::string>& paths = options.reports;
  if (!options.output.empty()) {
    rt::check_report_path("-o", options.output);
    rt::merge_report_files(paths, options.output);
    return 0;
  }
  if (paths.size() > 2) throw UsageError("profile shows one report or compares two; -o FILE merges any number");
  const rt::Report first = rt::read_report(paths.front());
  const std::string text =
      paths.size() == 1 ? rt::hot_lines_table(first) : rt::changes_table(first, rt::read_report(paths.back()));
  std::fputs(text.c_str(), stdout);
  return 0;
} catch (const rt::JobError& error) {
  rt::print_message(error.what());
  return kScriptAtFault;
}

int compile(const Options& options) {
  // Never destroyed: the process is about to end, and freeing Clang's and LLVM's graphs takes time.
  static auto& compilation = *new Compilation(options);
  const bool succeeded = compilation.run();
  compilation.print_diagnostics();
  return succeeded ? 0 : kScriptAtFault;
}

int perform(const Options& options) {
  try {
    return options.command == Options::Command::kProfile ? show_profile(options) : compile(options);
  } catch (const rt::UsageError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace
}  // namespace usql

int main(int argc, char** argv) {
  std::function<int()> body = [&] { return usql::with_options(argc, argv, usql::perform); };
  const auto run_and_exit = [](void* function) -> void* {
    const int status = (*static_cast<decltype(body)*>(function))();
    std::fflush(nullptr);
    std::_Exit(status);
  };
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, usql::kStackBytes);
  pthread_setattr_default_np(&attributes);
  // Under a tight limit on address space, the main thread's stack still serves all but the deepest scripts.
  if (pthread_create(&thread, nullptr, run_and_exit, &body) != 0) run_and_exit(&body);
  pthread_join(thread, nullptr);
}

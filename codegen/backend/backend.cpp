#include "codegen/backend/backend.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <sys/resource.h>

#include <future>
#include <ranges>
#include <stdexcept>

#include "codegen/backend/parts.h"

namespace usql::codegen {
namespace {

// Each round resolves the calls through one more level of closures. Whatever is left stays an indirect call.
constexpr int kMostClosureRounds = 12;

void link(llvm::Module& into, std::unique_ptr<llvm::Module> from, unsigned flags) {
  if (llvm::Linker::linkModules(into, std::move(from), flags))
    throw std::runtime_error("the code-behind clashes with a name of the runtime");
}

using Exports = llvm::SmallPtrSet<const llvm::GlobalValue*, 16>;

bool is_exported(const llvm::GlobalValue& global) { return !global.isDeclaration() && global.hasExternalLinkage(); }

// The archives have their own copy of each library function, for cold code to call. The module's copies become
// private, under other names, and go once they are inlined. Its copies of the library's data give way to any other.
void make_private(llvm::Module& module, const Exports& exports) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasAvailableExternallyLinkage() || exports.contains(&function)) continue;
    if (!function.hasLocalLinkage()) function.setName(function.getName() + ".job");
    function.setComdat(nullptr);
    function.setVisibility(llvm::GlobalValue::DefaultVisibility);
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::GlobalVariable& data : module.globals()) {
    if (is_exported(data) && !exports.contains(&data)) data.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
  }
}

bool calls_unresolved_closure(const llvm::Module& module) {
  return llvm::any_of(module, [](const llvm::Function& function) {
    return function.getName().starts_with("usql.closure") && !function.hasOptNone();
  });
}

void exempt(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::AlwaysInline);
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
}

// The optimiser and the code generator take time that grows faster than a function does, so the large functions of
// a part share a budget. They come in the order of the pipelines, and the first ones see the most rows.
void exempt_huge_functions(llvm::Module& module) {
  constexpr size_t kLargeFunction = 10'000;
  constexpr size_t kLargeStart = 3'000;
  size_t instructions_left = 50'000;
  for (llvm::Function& function : module) {
    const size_t size = function.getInstructionCount();
    if (function.getName() == "usql.start" && size > kLargeStart) exempt(function);
    if (!function.getName().starts_with("usql.") || function.hasOptNone() || size <= kLargeFunction) continue;
    if (size > instructions_left) {
      exempt(function);
    } else {
      instructions_left -= size;
    }
  }
}

// The start runs once, so a long one is not worth the passes whose time grows faster than it does.
bool is_worth_passes(llvm::StringRef, const llvm::Any& unit) {
  const auto* function = llvm::any_cast<const llvm::Function*>(&unit);
  return !function || !(*function)->hasOptNone() || (*function)->getName() != "usql.start";
}

// The code generator sets every store of a block against every other.
void exempt_huge_blocks(llvm::Module& module) {
  constexpr ptrdiff_t kMostStores = 400;
  const auto is_huge = [](const llvm::BasicBlock& block) {
    return llvm::count_if(block, llvm::IsaPred<llvm::StoreInst>) > kMostStores;
  };
  for (llvm::Function& function : module) {
    if (function.getName().starts_with("usql.") && llvm::any_of(function, is_huge)) exempt(function);
  }
}

void add_helpers(llvm::Module& job, const CodeBehind& code_behind, const std::string& bitcode_path) {
  Exports exports;
  exports.insert_range(llvm::make_pointer_range(llvm::make_filter_range(job.functions(), is_exported)));
  if (auto user = code_behind.compile(job.getContext())) link(job, std::move(user), llvm::Linker::None);
  // A library of the user's may read the code-behind's data.
  exports.insert_range(llvm::make_pointer_range(llvm::make_filter_range(job.globals(), is_exported)));
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(bitcode_path, error, job.getContext());
  if (!library) throw std::runtime_error(bitcode_path + ": " + error.getMessage().str());
  // This list names every annotated member, and would bring them all into the job.
  if (llvm::GlobalVariable* annotated = library->getNamedGlobal("llvm.global.annotations"))
    annotated->eraseFromParent();
  link(job, std::move(library), llvm::Linker::LinkOnlyNeeded);
  make_private(job, exports);
  // No call or address needs an indirection. Only a shared library's thread-local variable cannot do without one.
  for (llvm::GlobalValue& global : job.global_values())
    global.setDSOLocal(!global.getName().starts_with("llvm.") && !(global.isThreadLocal() && global.isDeclaration()));
}

void optimize(llvm::Module& job, llvm::TargetMachine& machine) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(is_worth_passes);
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  const auto run = [&](llvm::StringRef passes) {
    llvm::ModulePassManager manager;
    llvm::cantFail(builder.parsePassPipeline(manager, passes));
    manager.run(job, modules);
  };
  // Helpers switch on constant arguments. Inlining them first spares the optimiser every case that is not taken.
  run("always-inline,globaldce");
  for (int round = 0; round < kMostClosureRounds && calls_unresolved_closure(job); ++round) {
    const size_t before = job.size();
    run("function(sroa,early-cse,instcombine<no-verify-fixpoint>),always-inline,globaldce");
    if (job.size() == before) break;
  }
  exempt_huge_functions(job);
  run("default<O2>");
  exempt_huge_blocks(job);
}

std::string object_file(llvm::Module& job, llvm::TargetMachine& machine) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes.run(job);
  return std::string(bytes);
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& cpu) {
  const llvm::Triple triple(llvm::sys::getDefaultTargetTriple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) throw std::runtime_error(error);
  std::string host_features;
  for (const auto& feature : cpu == "native" ? llvm::sys::getHostCPUFeatures() : llvm::StringMap<bool>{}) {
    host_features += (feature.second ? "+" : "-") + feature.first().str() + ",";
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.UseInitArray = true;
  options.FunctionSections = true;
  options.DataSections = true;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu == "native" ? llvm::sys::getHostCPUName() : cpu, host_features, options, llvm::Reloc::Static));
}

// Each thread reserves a stack and a heap, for which a limit on address space may leave no room.
std::launch launch_policy() {
  rlimit limit{};
  const bool is_unlimited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  return is_unlimited ? std::launch::async | std::launch::deferred : std::launch::deferred;
}

}  // namespace

Backend::Backend(std::string cpu, const CodeBehind& code_behind, std::string bitcode_path)
    : cpu_(std::move(cpu)), code_behind_(code_behind), bitcode_path_(std::move(bitcode_path)) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  machine_ = make_machine(cpu_);
}

Backend::~Backend() = default;

std::string Backend::features() const {
  const llvm::MCSubtargetInfo& processor = *machine_->getMCSubtargetInfo();
  std::string list;
  for (const llvm::SubtargetFeatureKV& feature : processor.getEnabledProcessorFeatures())
    list += (list.empty() ? "" : ",") + std::string(feature.Key);
  return list;
}

llvm::Module& Backend::checked(ir::Module& module) const {
  llvm::Module& job = module.native();
  job.setTargetTriple(machine_->getTargetTriple());
  job.setDataLayout(machine_->createDataLayout());
  if (llvm::verifyModule(job, &llvm::errs()))
    throw std::logic_error("usqlc generated invalid code; please report this script");
  return job;
}

std::vector<std::string> Backend::object_files(ir::Module& module) const {
  const auto compile = [this](llvm::Module& part, llvm::TargetMachine& machine) {
    add_helpers(part, code_behind_, bitcode_path_);
    optimize(part, machine);
    return object_file(part, machine);
  };
  llvm::Module& job = checked(module);
  // Code-behind has state of its own, and is inlined into any pipeline.
  const std::optional<Parts> parts = code_behind_.listings().empty() ? Parts::cut(job) : std::nullopt;
  if (!parts) return {compile(job, *machine_)};
  std::vector<std::future<std::string>> running;
  for (size_t part = 0; part < parts->count(); ++part) {
    running.push_back(std::async(launch_policy(), [&, part] {
      llvm::LLVMContext context;
      return compile(*parts->load(part, context), *make_machine(cpu_));
    }));
  }
  return running | std::views::transform(&std::future<std::string>::get) | std::ranges::to<std::vector>();
}

std::string Backend::text(ir::Module& module) const {
  llvm::Module& job = checked(module);
  add_helpers(job, code_behind_, bitcode_path_);
  optimize(job, *machine_);
  std::string text;
  llvm::raw_string_ostream(text) << job;
  return text;
}

}  // namespace usql::codegen

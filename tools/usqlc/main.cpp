// The command that users type. It runs cached jobs, and leaves all compiling to the program in compile.cpp.
#include <fcntl.h>
#include <sys/stat.h>

#include "codegen/link/installation.h"
#include "runtime/cluster/folder.h"
#include "tools/usqlc/cache.h"
#include "tools/usqlc/catalog_command.h"

namespace usql {
namespace {

std::vector<std::string> joined(std::initializer_list<std::vector<std::string>> parts) {
  std::vector<std::string> words;
  for (const std::vector<std::string>& part : parts) words.append_range(part);
  return words;
}

int run(const Options& options) {
  // The script is read twice, which a pipe does not allow.
  if (!std::filesystem::is_regular_file(options.script)) throw UsageError("run needs its script in an ordinary file");
  // The cache must stay usable whatever the umask, which is for the job's outputs.
  const mode_t mask = umask(0);
  umask(mask & ~S_IRWXU);
  const JobCache cache(options);
  int job = cache.open_job();
  if (job < 0) {
    TemporaryFile built(cache.neighbour()), inputs(cache.neighbour());
    const int status = run_program(joined({{installed_path(kCompilerPath), "build"},
                                           options.build_arguments(),
                                           options.parameter_arguments(),
                                           {"-o", built.path(), "--inputs-list", inputs.path()}}));
    if (status > kWrongUsage) throw std::runtime_error("the compiler ended with status " + std::to_string(status));
    if (status != 0) return status;
    job = open(built.path().c_str(), O_RDONLY | O_CLOEXEC);
    cache.keep(built, inputs);
  }
  umask(mask);
  become_program(job, joined({{options.script, "--data-root", options.data_root},
                              options.parameter_arguments(),
                              options.job_arguments}));
}

}  // namespace
}  // namespace usql

int main(int argc, char** argv) {
  using namespace usql;
  return with_options(argc, argv, [&](const Options& options) {
    if (options.command == Options::Command::kRun || options.command == Options::Command::kSubmit) return run(options);
    if (options.command == Options::Command::kStatus) return rt::cluster::print_status(options.job_folder);
    if (options.command == Options::Command::kCancel) return rt::cluster::cancel(options.job_folder);
    if (options.command == Options::Command::kCatalogList) return list_catalog(options);
    if (options.command == Options::Command::kCatalogShow) return show_catalog_object(options);
    const std::string compiler = installed_path(kCompilerPath);
    const int descriptor = open(compiler.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot run " + compiler);
    become_program(descriptor, {argv, argv + argc});
  });
}

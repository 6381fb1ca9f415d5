// A job's `main`: on one host, as the submitter to a cluster, or as one of its tasks.
#include <fcntl.h>
#include <poll.h>

#include "runtime/cluster/cluster.h"
#include "runtime/job/machine.h"
#include "runtime/job/supervisor.h"
#include "runtime/profile/profiler.h"

namespace usql::rt {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// A daemon may start a job with these closed. An output must not get the number to which messages are written.
void open_standard_streams() {
  pollfd streams[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}};
  poll(streams, std::size(streams), 0);
  for (const pollfd& stream : streams) {
    if ((stream.revents & POLLNVAL) != 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

int usql_run_job(int argc, char** argv, const Program* program) {
  open_standard_streams();
  try {
    const bool is_task = argc > 1 && argv[1] == cluster::kTaskFlag;
    std::optional<JobOptions> options;
    if (!is_task && !(options = parse_options(argc, argv, *program))) return kDone;
    const std::string missing = missing_cpu_features(program->cpu_features != nullptr ? program->cpu_features : "");
    if (!missing.empty()) {
      fail("this job was built for --cpu ", program->cpu, ", but this processor lacks ", missing,
           "; rebuild it with --cpu x86-64");
    }
    if (is_task) return cluster::run_task(*program, {argv + 2, argv + argc});
    if (options->tasks != 0) return cluster::submit(*program, *options, {argv, argv + argc});
    supervise(*program, std::move(*options), nullptr, &Profiler::publish);
    return kDone;
  } catch (const UsageError& error) {
    print_message(
        concat(program->script_name, ": error: ", error.what(), "\nRun with --help for the flags and parameters."));
    return kWrongUsage;
  } catch (const std::exception&) {
    print_message(describe_failure(*program));
  }
  return kFailed;
}

}  // namespace usql::rt

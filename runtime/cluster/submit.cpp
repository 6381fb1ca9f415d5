// The submitter starts the job as any task will, which finds wrong paths and parameters at once. It then fills the
// job's folder, queues an array for each stage, and waits.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/cluster/cluster.h"
#include "runtime/cluster/member.h"
#include "runtime/cluster/stage.h"
#include "runtime/job/supervisor.h"

namespace usql::rt::cluster {
namespace {

class Submitter final : public Member {
 public:
  Submitter(Submission& submission, Ticket& ticket, std::string id)
      : Member(Kind::kSubmitter, submission), ticket_(ticket), id_(std::move(id)) {}

  void run(Job& job) override {
    const Schedule schedule = start(job);
    ticket_.widths = schedule.widths;
    if (!ticket_.widths.empty() && !job.options().splits_all && is_light(job, schedule, 0, Inbox(job)))
      ticket_.widths[0] = 1;
    ticket_.widths.push_back(1);
    const std::string hold = job.transaction() != nullptr ? job.transaction()->hold(id_) : "";
    if (!hold.empty()) ticket_.hold = real_path(hold);
  }

  std::string kept_path(const std::string&) const override { fail("internal error: the submitter writes a table"); }
  Seam& seam(uint64_t, uint64_t, bool) override { fail("internal error: the submitter reads a morsel"); }

 private:
  Ticket& ticket_;
  std::string id_;
};

void queue_stages(const JobFolder& folder, Submission& submission, const JobOptions& options) {
  // A task that fails at once must not end the job while its arrays are still being listed.
  const File lock = lock_file(folder.file("lock"));
  publish_file(folder.work_file("submission"), Wire::encode(submission));
  publish_file(folder.work_file("task.sh"), kBatchScript);
  // The job may be rebuilt, or leave the cache, while it waits.
  publish_file(folder.work_file("job"), File::open("/proc/self/exe", O_RDONLY).read_all());
  if (chmod(folder.work_file("job").c_str(), 0700) != 0) fail_on_file(folder.work_file("job"), "write");
  std::string last;
  for (uint32_t stage = 0; stage <= folder.last_stage(); ++stage) {
    const Ticket& ticket = folder.ticket();
    last = submit_array(concat(ticket.script_name, '-', stage + 1), options.sbatch_options, ticket.widths[stage], last,
                        folder.script_for(stage));
    folder.add_array(last);
  }
}

// Returns the signal that cut the wait short, or 0. Slurm is asked ever less often, and only in case the job is lost.
int await(const JobFolder& folder, const StopSignals& signals) {
  constexpr uint64_t kLongestGap = 300;
  uint64_t ticks = 0;
  uint64_t next_question = 20;
  return signals.wait({}, [&] {
    if (++ticks < next_question) return !folder.has_ended();
    next_question += std::min(ticks, kLongestGap);
    return !folder.end_if_lost();
  });
}

}  // namespace

int submit(const Program& program, const JobOptions& options, std::vector<std::string> command) {
  const std::string id = unique_name();
  Submission submission{.current_folder = real_path("."), .command = std::move(command)};
  Ticket ticket{.script_name = program.script_name, .data_root = real_path(options.data_root)};
  Submitter submitter(submission, ticket, id);
  supervise(program, options, &submitter, [](Profiler&) {});
  if (program.single_worker != 0)
    print_message(
        concat(program.script_name, ": warning: the code-behind can change a global, so the job runs as one task"));

  const StopSignals signals;
  const std::string path = join_path(real_path(options.shared_dir), JobFolder::name_for(id));
  std::optional<JobFolder> folder;
  int signal = 0;
  try {
    queue_stages(folder.emplace(JobFolder::create(path, ticket)), submission, options);
    if (options.detach) {
      if (std::puts(path.c_str()) < 0 || std::fflush(stdout) != 0)
        fail("cannot print the job's folder, so the job is cancelled");
      return 0;
    }
    signal = await(*folder, signals);
    if (signal != 0) folder->stop(concat(program.script_name, ": error: stopped by a signal; no output was changed"));
  } catch (const std::exception&) {
    if (!ticket.hold.empty()) unlink(ticket.hold.c_str());
    if (!folder) throw;
    if (!is_folder(path)) fail("the job was cancelled, or its folder was removed");
    folder->stop(describe_failure(program));
  }
  const int status = folder->print_outcome();
  folder->remove();
  if (signal != 0 && status != 0) signals.die_by(signal);
  return status;
}

}  // namespace usql::rt::cluster

#include "runtime/cluster/slurm.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/io/file.h"
#include "runtime/job/errors.h"

namespace usql::rt::cluster {
namespace {

// Without what would narrow squeue and scancel to other jobs, or have sbatch wait for tasks that wait for it.
std::vector<char*> plain_environment() {
  std::vector<char*> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view text = *each;
    if (!text.starts_with("SQUEUE_") && !text.starts_with("SCANCEL_") && !text.starts_with("SBATCH_WAIT="))
      variables.push_back(*each);
  }
  variables.push_back(nullptr);
  return variables;
}

// What the command printed, if it succeeded. One of Slurm's gets its own process group, so that Ctrl-C cannot part the
// submitter from a job's id.
std::optional<std::string> run(Words command, bool is_slurm = true) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail_on_file(command[0], "run");
  const File from(ends[0], command[0]);
  File to(ends[1], command[0]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, to.descriptor(), STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const sigset_t none{};
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (is_slurm ? POSIX_SPAWN_SETPGROUP : 0));
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), plain_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  to = {};
  if ((errno = error) != 0) fail_on_file(command[0], "run");

  std::string printed;
  char bytes[4096];
  for (ssize_t size = 0; (size = read(from.descriptor(), bytes, sizeof bytes)) > 0 || (size < 0 && errno == EINTR);)
    printed.append(bytes, static_cast<size_t>(std::max<ssize_t>(size, 0)));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? std::optional(printed) : std::nullopt;
}

Words joined(Words first, const Words& second) {
  first.append_range(second);
  return first;
}

}  // namespace

static_assert(kRecordedFailure == 65 && kMostAttempts == 3, "the script spells these out");
const std::string_view kBatchScript = R"(#!/bin/sh
folder=$1 stage=$2 task=${3:-$SLURM_ARRAY_TASK_ID}
for attempt in 1 2 3; do
  [ -x "$folder/work/job" ] || exit 1
  "$folder/work/job" --cluster-task "$folder" "$stage" "$task" run >"$folder/work/log-$stage-$task" 2>&1
  status=$?
  case $status in 0 | 65) exit $status ;; esac
done
"$folder/work/job" --cluster-task "$folder" "$stage" "$task" "$status"
)";

std::string fault_of_option(std::string_view word) {
  struct Reserved {
    std::string_view name;
    char letter;
    std::string_view fault;
  };
  constexpr Reserved kReserved[] = {
      {"--array", 'a', "cannot set the array; use --tasks"},
      {"--dependency", 'd', "cannot set a dependency; give that to a batch job that submits this one"},
      {"--quiet", 'Q', "cannot be quiet, since the ids that sbatch prints are needed"},
      {"--wait", 'W', "cannot wait for each stage; the job is waited for unless it has --detach"}};
  if (!word.starts_with('-') || word.size() < 2 || word == "--")
    return concat("takes one option with its value, such as --time=30, not '", printable(word), "'");
  // sbatch takes the start of a name, and letters after those of options with no value.
  const std::string_view name = word.substr(0, word.find('='));
  const std::string_view letters = word.substr(std::min(word.find_first_not_of("HOsv", 1), word.size()));
  for (const Reserved& each : kReserved) {
    if (word[1] == '-' ? each.name.starts_with(name) : letters.starts_with(each.letter)) return std::string(each.fault);
  }
  return "";
}

std::string submit_array(const std::string& name, const Words& options, uint32_t size, const std::string& after,
                         const Words& script) {
  // The last of two options counts.
  Words command = joined({"sbatch", "--job-name=" + name, "--output=/dev/null", "--requeue"}, options);
  command = joined(command, {"--parsable", "--nodes=1", "--ntasks=1", concat("--array=0-", size - 1)});
  if (!after.empty()) command.push_back("--dependency=afterany:" + after);
  const std::string printed = run(joined(command, script)).value_or("");
  std::string id = printed.substr(0, printed.find_first_not_of("0123456789"));
  if (id.empty()) fail("sbatch did not accept the job");
  return id;
}

void cancel_arrays(const Words& ids) {
  // The last comes first, or it would start as those before it end.
  if (!ids.empty()) run(joined({"scancel", "--quiet"}, {ids.rbegin(), ids.rend()}));
}

std::optional<Words> queued_arrays(const Words& ids) {
  if (ids.empty()) return ids;
  // Asked by id, squeue fails for a job that it has forgotten.
  const std::optional<std::string> printed =
      run({"squeue", "--noheader", "--all", concat("--user=", getuid()), "--format=%F"});
  if (!printed) return std::nullopt;
  const Words listed = lines_of(*printed);
  Words queued = ids;
  std::erase_if(queued, [&](const std::string& id) { return std::ranges::find(listed, id) == listed.end(); });
  return queued;
}

std::string reason_for_waiting(const std::string& id) {
  const Words reasons =
      lines_of(run({"squeue", "--noheader", "--all", "--jobs=" + id, "--states=PENDING", "--format=%r"}).value_or(""));
  return reasons.empty() || reasons[0] == "None" ? "" : reasons[0];
}

void run_here(const Words& script) { run(joined({"/bin/sh"}, script), false); }

Words lines_of(std::string_view text) {
  Words lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    lines.emplace_back(text.substr(0, end));
  return lines;
}

}  // namespace usql::rt::cluster

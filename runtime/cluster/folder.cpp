#include "runtime/cluster/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "runtime/io/commit.h"

namespace usql::rt::cluster {
namespace {

constexpr int kStillRunning = 3;
// Of each task's log, so much reaches the submitter.
constexpr size_t kLongestLog = size_t{1} << 20;

// Tasks that are being cancelled may still add a file.
void remove_flat_folder(const std::string& path) {
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    for (const std::string& name : list_folder(path)) unlink(join_path(path, name).c_str());
    if (rmdir(path.c_str()) == 0 || errno == ENOENT) return;
  }
}

}  // namespace

std::string unique_name() {
  std::random_device random;
  return std::to_string(uint64_t{random()} << 31 ^ random());
}

std::optional<std::string> read_if_there(const std::string& path) {
  const File file = File::try_open(path, O_RDONLY);
  if (!file.is_open() && errno != ENOENT && errno != ENOTDIR) fail_on_file(path, "read");
  return file.is_open() ? std::optional(file.read_all()) : std::nullopt;
}

void publish_file(const std::string& path, std::string_view bytes, bool replaces) {
  const File file = File::open(concat(path, '.', unique_name()), O_WRONLY | O_CREAT | O_EXCL);
  file.write(bytes);
  file.sync();
  File lock;
  if (!replaces) {
    // Some file systems have no links.
    const bool is_linked = link(file.path().c_str(), path.c_str()) == 0 || errno == EEXIST;
    if (!is_linked) lock = lock_file(path + ".lock");
    if (is_linked || JobFolder::exists(path)) return void(unlink(file.path().c_str()));
  }
  if (std::rename(file.path().c_str(), path.c_str()) != 0) fail_on_file(path, "write");
}

File lock_file(const std::string& path) {
  File file = File::open(path, O_RDWR | O_CREAT);
  if (!file.lock(LOCK_EX)) fail_on_file(path, "lock");
  return file;
}

bool JobFolder::exists(const std::string& path) { return File::try_open(path, O_RDONLY).is_open(); }

JobFolder JobFolder::create(const std::string& path, Ticket ticket) {
  if (!make_folder(path, 0700) || !make_folder(join_path(path, "work"), 0700)) fail_on_file(path, "make this folder");
  publish_file(join_path(path, "ticket"), Wire::encode(ticket));
  return JobFolder(path);
}

JobFolder::JobFolder(std::string path) : path_(is_folder(path) ? real_path(path) : std::move(path)) {
  const bool is_named_so = path_.substr(path_.rfind('/') + 1).starts_with(name_for(""));
  const std::optional<std::string> bytes = is_named_so ? read_if_there(file("ticket")) : std::nullopt;
  if (bytes) Wire::decode(*bytes, ticket_);
  if (ticket_.widths.empty()) fail("'", printable(path_), "' is not the folder of a submitted job");
}

void JobFolder::add_array(const std::string& id) const {
  File::open(file("arrays"), O_WRONLY | O_CREAT | O_APPEND).write(id + '\n');
}

Words JobFolder::arrays() const { return lines_of(read_if_there(file("arrays")).value_or("")); }

bool JobFolder::has_committed() const {
  Commit(ticket_.data_root).recover();
  return exists(commit_mark());
}

void JobFolder::end(const std::string& failure) const {
  const File lock = lock_file(file("lock"));
  if (has_ended()) return;
  const bool is_done = has_committed();
  std::string messages;
  for (uint32_t stage = 0; stage <= last_stage(); ++stage) {
    for (uint32_t task = 0; task < ticket_.widths[stage]; ++task)
      messages += read_if_there(task_file("log", stage, task)).value_or("").substr(0, kLongestLog);
  }
  if (!is_done) messages += failure + '\n';
  if (!ticket_.hold.empty()) unlink(ticket_.hold.c_str());
  // The space comes back first, as the disk may be full.
  unlink(work_file("job").c_str());
  remove_flat_folder(file("work"));
  publish_file(file("outcome"), messages);
}

bool JobFolder::end_if_lost() const {
  if (has_ended()) return true;
  // The submitter holds this until it has listed every array.
  lock_file(file("lock"));
  const std::optional<Words> queued = queued_arrays(arrays());
  if (!queued || !queued->empty()) return false;
  end(ticket_.script_name +
      ": error: the job's tasks have left Slurm's queue without finishing; no output was changed");
  return true;
}

void JobFolder::stop(const std::string& failure) const {
  constexpr useconds_t kPause = 200'000;
  const Words ids = arrays();
  cancel_arrays(ids);
  // Only a committer that has begun can still change anything, and it holds this.
  const File committing = lock_file(file("committing"));
  end(failure);
  for (int round = 0; round < 25 && !queued_arrays(ids).value_or(Words{}).empty(); ++round) usleep(kPause);
}

int JobFolder::print_outcome() const {
  const std::string messages = read_if_there(file("outcome")).value_or("");
  std::fwrite(messages.data(), 1, messages.size(), stderr);
  return exists(commit_mark()) ? 0 : 1;
}

void JobFolder::remove() const {
  // Under another name, no late task can add to it.
  const std::string moved = path_ + "-removed";
  if (std::rename(path_.c_str(), moved.c_str()) != 0 && errno != ENOENT) fail_on_file(path_, "remove");
  remove_flat_folder(join_path(moved, "work"));
  remove_flat_folder(moved);
}

int print_status(const std::string& path) {
  const JobFolder folder(path);
  if (folder.end_if_lost()) {
    const int status = folder.print_outcome();
    std::puts(status == 0 ? "done" : "failed");
    return status;
  }
  std::puts("running");
  const Words ids = folder.arrays();
  bool is_next = true;
  for (uint32_t stage = 0; stage < ids.size() && stage <= folder.last_stage(); ++stage) {
    const uint32_t width = folder.ticket().widths[stage];
    const bool is_confirmed = JobFolder::exists(folder.confirmation(stage));
    uint32_t finished = 0;
    for (uint32_t task = 0; task < width; ++task)
      finished += is_confirmed || JobFolder::exists(folder.task_file("report", stage, task));
    const std::string reason = finished < width && std::exchange(is_next, false) ? reason_for_waiting(ids[stage]) : "";
    std::puts(concat("stage ", stage + 1, ", Slurm job ", ids[stage], ": ", finished, " of ", counted(width, "task"),
                     " finished", reason.empty() ? "" : "; waiting for Slurm: ", reason)
                  .c_str());
  }
  return kStillRunning;
}

int cancel(const std::string& path) {
  const JobFolder folder(path);
  if (!folder.has_ended()) folder.stop(folder.ticket().script_name + ": error: cancelled; no output was changed");
  std::puts(JobFolder::exists(folder.commit_mark()) ? "the job had finished, and its outputs stand"
                                                    : "no output was changed");
  folder.remove();
  return 0;
}

}  // namespace usql::rt::cluster

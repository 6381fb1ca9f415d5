// A task writes only files with new names, and last a report that names them. So it can be killed or run twice.
//
// Whichever task starts first checks the stage before it. A task that guessed wrong where its first row starts, or left
// no report, is run again there and then. Only after that does an error count, and the earliest task's ends the job.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/cluster/cluster.h"
#include "runtime/cluster/member.h"
#include "runtime/cluster/stage.h"
#include "runtime/io/rejects.h"
#include "runtime/job/supervisor.h"
#include "runtime/profile/profiler.h"

namespace usql::rt::cluster {
namespace {

// The step, the file and the morsel.
using SeamPlace = std::array<uint64_t, 3>;
using Seams = std::map<SeamPlace, Seam>;
using SeamList = std::vector<std::pair<SeamPlace, Seam>>;

struct TaskReport {
  std::string failure;
  SeamList starts;
  SeamList ends;
  std::string parcel_file;
  std::vector<Parcel> parcels;
  std::string catalog_changes;
  uint64_t dropped_rows = 0;
  uint64_t nulled_cells = 0;
  std::string profile;

  void pass(Wire& wire) {
    wire(failure, starts, ends, parcel_file, parcels, catalog_changes, dropped_rows, nulled_cells, profile);
  }
};

std::optional<TaskReport> read_task_report(const JobFolder& folder, uint32_t stage, uint32_t task) {
  const std::optional<std::string> bytes = read_if_there(folder.task_file("report", stage, task));
  std::optional<TaskReport> report;
  if (bytes) Wire::decode(*bytes, report.emplace());
  return report;
}

std::string task_name(uint32_t stage, uint32_t task) { return concat("task ", task + 1, " of stage ", stage + 1); }

// `ends` has those of the tasks before it.
bool starts_right(const TaskReport& report, Seams& ends) {
  return std::ranges::all_of(
      report.starts, [&](const auto& start) { return !start.second.is_known || ends[start.first] == start.second; });
}

// The error of a stage that is still running, if the tasks that have finished already prove it to be the first.
std::string proven_failure(const JobFolder& folder, uint32_t stage) {
  Seams ends;
  for (uint32_t task = 0; task < folder.ticket().widths[stage]; ++task) {
    const std::optional<TaskReport> report = read_task_report(folder, stage, task);
    if (!report || !starts_right(*report, ends)) break;
    if (!report->failure.empty()) return report->failure;
    ends.insert(report->ends.begin(), report->ends.end());
  }
  return "";
}

int give_up(const JobFolder& folder, uint32_t stage, const std::string& failure) {
  // The submitter holds this until it has listed every array.
  lock_file(folder.file("lock"));
  const Words ids = folder.arrays();
  // This task's own array is cancelled last, since that ends this process.
  if (stage + 1 < ids.size()) cancel_arrays({ids.begin() + stage + 1, ids.end()});
  folder.end(failure);
  if (stage < std::min<size_t>(ids.size(), folder.last_stage())) cancel_arrays({ids[stage]});
  return kRecordedFailure;
}

TaskReport confirm_task(const JobFolder& folder, uint32_t stage, uint32_t task, Seams& ends) {
  for (int attempt = 0;; ++attempt) {
    std::optional<TaskReport> report = read_task_report(folder, stage, task);
    if (report && starts_right(*report, ends)) return std::move(*report);
    if (attempt == kMostAttempts || folder.has_ended()) fail(task_name(stage, task), " left no result");
    SeamList known(ends.begin(), ends.end());
    publish_file(folder.task_file("seams", stage, task), Wire::encode(known));
    unlink(folder.task_file("report", stage, task).c_str());
    Words script = folder.script_for(stage);
    script.push_back(std::to_string(task));
    run_here(script);
  }
}

// Throws the job's error, if it has one by now.
void confirm_stage(const JobFolder& folder, uint32_t stage) {
  const std::string mark = folder.work_file(concat("confirmed-", stage));
  if (JobFolder::exists(mark)) return;
  if (stage != 0) confirm_stage(folder, stage - 1);
  const File lock = lock_file(mark + ".lock");
  if (JobFolder::exists(mark)) return;
  Seams ends;
  for (uint32_t task = 0; task < folder.ticket().widths[stage]; ++task) {
    const TaskReport report = confirm_task(folder, stage, task, ends);
    if (!report.failure.empty()) throw JobError(report.failure);
    ends.insert(report.ends.begin(), report.ends.end());
  }
  publish_file(mark, "");
  if (!folder.ticket().hold.empty()) utimensat(AT_FDCWD, folder.ticket().hold.c_str(), nullptr, 0);
}

// A task may read from every other at once.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Task final : public Member {
 public:
  Task(const JobFolder& folder, Submission& submission, uint32_t stage, uint32_t index)
      : Member(stage == folder.last_stage() ? Kind::kCommitter : Kind::kTask, submission),
        folder_(folder),
        stage_(stage),
        index_(index) {
    SeamList known;
    if (const auto bytes = read_if_there(folder.task_file("seams", stage, index))) Wire::decode(*bytes, known);
    known_.insert(known.begin(), known.end());
  }

  void run(Job& job) override {
    const Schedule schedule = start(job);
    allow_many_open_files();
    Inbox inbox(job);
    for (uint32_t stage = 0; stage < stage_; ++stage) {
      for (uint32_t task = 0; task < folder_.ticket().widths[stage]; ++task) {
        std::optional<TaskReport> earlier = read_task_report(folder_, stage, task);
        if (!earlier) fail("the result of ", task_name(stage, task), " has gone");
        inbox.add(folder_.work_file(earlier->parcel_file), std::move(earlier->parcels));
        if (kind() == Kind::kCommitter) adopt(job, *earlier);
      }
    }
    kind() == Kind::kCommitter ? commit(job, inbox) : work(job, schedule, inbox);
  }

  std::string kept_path(const std::string& name) const override { return folder_.work_file(name); }

  Seam& seam(uint64_t file, uint64_t morsel, bool is_start) override {
    const SeamPlace place{step_, file, morsel};
    return is_start ? starts_[place] = known_[place] : ends_[place];
  }

  void take_profile(const Program& program, const JobOptions& options, Profiler& profiler) {
    profiles_.push_back(profiler.report());
    const bool commits = kind() == Kind::kCommitter;
    name_lanes(profiles_.back(), commits ? "commit" : concat("stage ", stage_ + 1, ", task ", index_ + 1));
    // Together they are one run.
    profiles_.back().runs = commits ? 1 : 0;
    if (commits) return publish_report(merge_reports(std::move(profiles_)), program, options);
    report_.profile = to_json(profiles_.back());
  }

  TaskReport finish() {
    report_.starts.assign(starts_.begin(), starts_.end());
    report_.ends.assign(ends_.begin(), ends_.end());
    return std::move(report_);
  }

 private:
  void work(Job& job, const Schedule& schedule, Inbox& inbox) {
    // The committer's profile counts the files and the rejects, once.
    job.file_tallies().clear();
    report_.parcel_file = concat("rows-", stage_, '-', index_, '-', unique_name());
    Outbox outbox(job, folder_.work_file(report_.parcel_file));
    report_.parcels = run_stage(job, schedule, stage_, index_, inbox, outbox, [this](size_t step) { step_ = step; });
    if (job.transaction() != nullptr) report_.catalog_changes = job.transaction()->changes();
    report_.dropped_rows = job.rejects().dropped_rows();
    report_.nulled_cells = job.rejects().nulled_cells();
    job.rejects().forget_counts();
  }

  void adopt(Job& job, const TaskReport& earlier) {
    if (job.transaction() != nullptr) job.transaction()->adopt(earlier.catalog_changes);
    job.rejects().count(earlier.dropped_rows, earlier.nulled_cells);
    if (!earlier.profile.empty()) profiles_.push_back(parse_report(earlier.profile));
  }

  void commit(Job& job, Inbox& inbox) {
    job.program().single_worker != 0 ? job.run_graph() : gather_outputs(job, inbox);
    if (!folder_.ticket().hold.empty()) unlink(folder_.ticket().hold.c_str());
    job.commit().stage(folder_.commit_mark());
    job.publish();
  }

  const JobFolder& folder_;
  uint32_t stage_;
  uint32_t index_;
  uint64_t step_ = 0;
  Seams known_;
  Seams starts_;
  Seams ends_;
  TaskReport report_;
  std::vector<Report> profiles_;
};

// `verdict` is "run", or the status with which the last attempt ended.
TaskReport attempt_task(const Program& program, const JobFolder& folder, uint32_t stage, uint32_t index,
                        const std::string& verdict) {
  Submission submission;
  Wire::decode(File::open(folder.work_file("submission"), O_RDONLY).read_all(), submission);
  Task task(folder, submission, stage, index);
  try {
    if (verdict != "run")
      fail(task_name(stage, index), " was tried ", kMostAttempts, " times, and last ended with status ", verdict);
    const char* restarts = std::getenv("SLURM_RESTART_COUNT");
    if (restarts != nullptr && std::strtol(restarts, nullptr, 10) > kMostAttempts)
      fail(task_name(stage, index), " was requeued more than ", kMostAttempts, " times");
    if (chdir(submission.current_folder.c_str()) != 0)
      fail_on_file(submission.current_folder, "enter this folder on a node");
    std::vector<char*> words;
    for (std::string& word : submission.command) words.push_back(word.data());
    const JobOptions options =
        parse_options(static_cast<int>(words.size()), words.data(), program).value_or(JobOptions{});
    supervise(program, options, &task, [&](Profiler& profiler) { task.take_profile(program, options, profiler); });
    return task.finish();
  } catch (const std::exception&) {
    return {.failure = describe_failure(program), .starts = task.finish().starts};
  }
}

}  // namespace

int run_task(const Program& program, const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) throw UsageError(concat(kTaskFlag, " is only for the job's own batch script"));
  const JobFolder folder(arguments[0]);
  const auto stage = static_cast<uint32_t>(std::stoul(arguments[1]));
  const auto index = static_cast<uint32_t>(std::stoul(arguments[2]));
  if (stage > folder.last_stage() || index >= folder.ticket().widths[stage])
    fail("there is no ", task_name(stage, index));
  try {
    if (stage != 0) confirm_stage(folder, stage - 1);
  } catch (const std::exception&) {
    return give_up(folder, stage, describe_failure(program));
  }

  if (stage != folder.last_stage()) {
    const std::string path = folder.task_file("report", stage, index);
    if (JobFolder::exists(path)) return 0;
    TaskReport report = attempt_task(program, folder, stage, index, arguments[3]);
    publish_file(path, Wire::encode(report), false);
    const std::string alarm = folder.work_file(concat("failed-", stage));
    if (!report.failure.empty()) publish_file(alarm, "");
    const std::string failure = JobFolder::exists(alarm) ? proven_failure(folder, stage) : "";
    if (!failure.empty()) return give_up(folder, stage, failure);
    return report.failure.empty() ? 0 : kRecordedFailure;
  }
  // A node that Slurm has given up on may still be running an earlier committer.
  const File committing = lock_file(folder.file("committing"));
  const bool is_over = folder.has_ended() || folder.has_committed();
  const std::string failure = is_over ? "" : attempt_task(program, folder, stage, index, arguments[3]).failure;
  std::fflush(nullptr);
  folder.end(failure);
  return failure.empty() ? 0 : kRecordedFailure;
}

}  // namespace usql::rt::cluster

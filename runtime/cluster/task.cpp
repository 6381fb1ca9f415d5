// A task writes only files with new names, and last a report that names them. So it can be killed or run twice.
//
// Slurm takes seconds to start a stage. So the task that finishes one last goes on alone through the light stages that
// follow, the commit too, and cancels their arrays. If it dies on the way, those arrays run as they would have.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/cluster/cluster.h"
#include "runtime/cluster/member.h"
#include "runtime/cluster/reports.h"
#include "runtime/cluster/stage.h"
#include "runtime/io/rejects.h"
#include "runtime/job/supervisor.h"
#include "runtime/profile/profiler.h"

namespace usql::rt::cluster {
namespace {

// Those of the stages from `first` on.
Words arrays_from(const JobFolder& folder, size_t first) {
  // The submitter holds this until it has listed every array.
  lock_file(folder.file("lock"));
  Words ids = folder.arrays();
  ids.erase(ids.begin(), ids.begin() + static_cast<ptrdiff_t>(std::min(first, ids.size())));
  return ids;
}

int give_up(const JobFolder& folder, uint32_t stage, const std::string& failure) {
  const Words ids = arrays_from(folder, stage);
  folder.end(failure);
  // This task's own array is cancelled last, since that ends this process.
  if (stage < folder.last_stage()) cancel_arrays(ids);
  return kRecordedFailure;
}

// A task may read from every other at once.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// What a process keeps from one stage to the next.
struct Knowledge {
  Submission submission;
  JobOptions options;
  std::vector<std::vector<TaskReport>> reports;  // By stage.

  void read_reports_before(const JobFolder& folder, uint32_t stage) {
    while (reports.size() < stage) reports.push_back(read_reports(folder, static_cast<uint32_t>(reports.size())));
  }
};

class Task final : public Member {
 public:
  // With no `index` it does the whole stage, but only if that is light.
  Task(const JobFolder& folder, Knowledge& known, uint32_t stage, std::optional<uint32_t> index)
      : Member(stage == folder.last_stage() ? Kind::kCommitter : Kind::kTask, known.submission),
        folder_(folder),
        knowledge_(known),
        stage_(stage),
        index_(index.value_or(0)),
        is_volunteer_(!index) {
    report_.is_alone = is_volunteer_ || folder.ticket().widths[stage] == 1;
    SeamList seams;
    if (const auto bytes = read_if_there(folder.task_file("seams", stage, index_))) Wire::decode(*bytes, seams);
    known_.insert(seams.begin(), seams.end());
  }

  void run(Job& job) override {
    const Schedule schedule = start(job);
    knowledge_.read_reports_before(folder_, stage_);
    Inbox inbox(job);
    for (const std::vector<TaskReport>& reports : knowledge_.reports) {
      for (const TaskReport& earlier : reports) {
        inbox.add(folder_.work_file(earlier.parcel_file), earlier.parcels);
        if (kind() == Kind::kCommitter) adopt(job, earlier);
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

  uint32_t stage() const { return stage_; }
  std::string name() const { return task_name(stage_, index_); }

  TaskReport finish() {
    report_.starts.assign(starts_.begin(), starts_.end());
    report_.ends.assign(ends_.begin(), ends_.end());
    return std::move(report_);
  }

 private:
  void work(Job& job, const Schedule& schedule, const Inbox& inbox) {
    report_.is_declined = is_volunteer_ && !is_light(job, schedule, stage_, inbox);
    if (report_.is_declined) return;
    // The committer's profile counts the files and the rejects, once.
    job.file_tallies().clear();
    report_.parcel_file = concat("rows-", stage_, '-', index_, '-', unique_name());
    Outbox outbox(job, folder_.work_file(report_.parcel_file));
    const Job::Share share = report_.is_alone ? Job::Share{} : Job::Share{index_, job.options().tasks};
    report_.parcels = run_stage(job, schedule, stage_, share, inbox, outbox, [this](size_t step) { step_ = step; });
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

  void commit(Job& job, const Inbox& inbox) {
    job.program().single_worker != 0 ? job.run_graph() : gather_outputs(job, inbox);
    if (!folder_.ticket().hold.empty()) unlink(folder_.ticket().hold.c_str());
    job.commit().stage(folder_.commit_mark());
    job.publish();
  }

  const JobFolder& folder_;
  Knowledge& knowledge_;
  uint32_t stage_;
  uint32_t index_;
  bool is_volunteer_;
  uint64_t step_ = 0;
  Seams known_;
  Seams starts_;
  Seams ends_;
  TaskReport report_;
  std::vector<Report> profiles_;
};

// One attempt at one element of an array.
class TaskProcess {
 public:
  // `verdict` is "run", or the status with which the last attempt ended.
  TaskProcess(const Program& program, const JobFolder& folder, uint32_t stage, std::string verdict)
      : program_(program), folder_(folder), stage_(stage), verdict_(std::move(verdict)) {}

  int run(uint32_t index) {
    if (stage_ != 0 && !confirm(stage_ - 1)) return kRecordedFailure;
    if (stage_ == folder_.last_stage()) return commit();
    const std::string path = folder_.task_file("report", stage_, index);
    if (JobFolder::exists(path) || JobFolder::exists(folder_.confirmation(stage_))) return 0;
    TaskReport report = attempt(Task(folder_, known_, stage_, index));
    publish_file(path, Wire::encode(report), false);
    const std::string alarm = folder_.work_file(concat("failed-", stage_));
    if (!report.failure.empty()) publish_file(alarm, "");
    if (!JobFolder::exists(alarm)) return is_last_to_finish(index) ? go_on() : 0;
    const std::string failure = proven_failure(folder_, stage_);
    if (!failure.empty()) return give_up(folder_, stage_, failure);
    return report.failure.empty() ? 0 : kRecordedFailure;
  }

 private:
  // Ends the job if it cannot.
  bool confirm(uint32_t stage) const try {
    confirm_stage(folder_, stage);
    return true;
  } catch (const std::exception&) {
    give_up(folder_, stage_, describe_failure(program_));
    return false;
  }

  // A task that is being run again by whoever confirms its stage has seams, and must leave the rest to that one.
  bool is_last_to_finish(uint32_t index) const {
    if (known_.options.splits_all || JobFolder::exists(folder_.task_file("seams", stage_, index))) return false;
    for (uint32_t task = folder_.ticket().widths[stage_]; task-- != 0;) {
      if (!JobFolder::exists(folder_.task_file("report", stage_, task))) return false;
    }
    return File::try_open(folder_.work_file(concat("last-", stage_)), O_WRONLY | O_CREAT | O_EXCL).is_open();
  }

  int go_on() {
    uint32_t next = stage_ + 1;
    for (;; ++next) {
      if (!confirm(next - 1)) return kRecordedFailure;
      if (next == folder_.last_stage()) break;
      TaskReport report = attempt(Task(folder_, known_, next, std::nullopt));
      if (report.is_declined) break;
      publish_file(folder_.task_file("report", next, 0), Wire::encode(report), false);
    }
    if (next == folder_.last_stage() && is_commit_light()) return commit();
    if (next == stage_ + 1) return 0;
    Words done = arrays_from(folder_, stage_ + 1);
    done.resize(std::min<size_t>(done.size(), next - stage_ - 1));
    cancel_arrays(done);
    return 0;
  }

  bool is_commit_light() {
    known_.read_reports_before(folder_, folder_.last_stage());
    uint64_t bytes = 0;
    for (const std::vector<TaskReport>& reports : known_.reports) {
      for (const TaskReport& report : reports) {
        for (const Parcel& parcel : report.parcels) bytes += parcel.is_piece() ? parcel.size : 0;
      }
    }
    return bytes <= light_work(known_.options);
  }

  int commit() {
    const uint32_t last = folder_.last_stage();
    // A node that Slurm has given up on may still be running an earlier committer.
    const File committing = lock_file(folder_.file("committing"));
    const bool is_over = folder_.has_ended() || folder_.has_committed();
    const std::string failure = is_over ? "" : attempt(Task(folder_, known_, last, 0)).failure;
    std::fflush(nullptr);
    const Words later = arrays_from(folder_, stage_ + 1);
    folder_.end(failure);
    cancel_arrays(later);
    return failure.empty() ? 0 : kRecordedFailure;
  }

  TaskReport attempt(Task task) {
    try {
      if (task.stage() == stage_) prepare(task.name());
      const JobOptions& options = known_.options;
      supervise(program_, options, &task, [&](Profiler& profiler) { task.take_profile(program_, options, profiler); });
      return task.finish();
    } catch (const std::exception&) {
      TaskReport report = task.finish();
      return TaskReport{.is_alone = report.is_alone, .failure = describe_failure(program_), .starts = report.starts};
    }
  }

  void prepare(const std::string& name) {
    if (verdict_ != "run") fail(name, " was tried ", kMostAttempts, " times, and last ended with status ", verdict_);
    const char* restarts = std::getenv("SLURM_RESTART_COUNT");
    if (restarts != nullptr && std::strtol(restarts, nullptr, 10) > kMostAttempts)
      fail(name, " was requeued more than ", kMostAttempts, " times");
    Submission& submission = known_.submission;
    Wire::decode(File::open(folder_.work_file("submission"), O_RDONLY).read_all(), submission);
    if (chdir(submission.current_folder.c_str()) != 0)
      fail_on_file(submission.current_folder, "enter this folder on a node");
    std::vector<char*> words;
    for (std::string& word : submission.command) words.push_back(word.data());
    known_.options = parse_options(static_cast<int>(words.size()), words.data(), program_).value_or(JobOptions{});
    allow_many_open_files();
  }

  const Program& program_;
  const JobFolder& folder_;
  const uint32_t stage_;
  const std::string verdict_;
  Knowledge known_;
};

}  // namespace

int run_task(const Program& program, const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) throw UsageError(concat(kTaskFlag, " is only for the job's own batch script"));
  const JobFolder folder(arguments[0]);
  const auto stage = static_cast<uint32_t>(std::stoul(arguments[1]));
  const auto index = static_cast<uint32_t>(std::stoul(arguments[2]));
  if (stage > folder.last_stage() || index >= folder.ticket().widths[stage])
    fail("there is no ", task_name(stage, index));
  return TaskProcess(program, folder, stage, arguments[3]).run(index);
}

}  // namespace usql::rt::cluster

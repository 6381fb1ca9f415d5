// One run of a program: its workers, its graph of stages, and the order in which they run.
#pragma once

#include <map>
#include <memory>

#include "runtime/io/commit.h"
#include "runtime/io/paths.h"
#include "runtime/job/buffer.h"
#include "runtime/job/errors.h"
#include "runtime/job/memory.h"
#include "runtime/job/options.h"
#include "runtime/job/role.h"
#include "runtime/job/stage.h"
#include "runtime/job/threads.h"
#include "runtime/profile/file_tally.h"
#include "runtime/profile/progress.h"

namespace usql::rt {

class Profiler;
class Rejects;

class Job {
 public:
  using Task = std::function<void(Worker& worker, uint64_t task)>;

  // A task count for a phase that goes on until one of its tasks calls stop_claiming().
  static constexpr uint64_t kUncounted = UINT32_MAX;

  // One of `count` equal parts of a source.
  struct Share {
    uint64_t index = 0;
    uint64_t count = 1;

    // Of `total` units, the first of this part, and the first of the next.
    std::pair<uint64_t, uint64_t> of(uint64_t total) const {
      return {total * index / count, total * (index + 1) / count};
    }
  };

  Job(const Program& program, JobOptions options, Role* role = nullptr);
  ~Job();

  const Program& program() const { return program_; }
  const JobOptions& options() const { return options_; }
  const Paths& paths() const { return paths_; }
  Commit& commit() { return commit_; }
  Transaction* transaction() const { return transaction_; }
  Memory& memory() { return memory_; }
  Rejects& rejects() { return *rejects_; }
  size_t worker_count() const { return workers_.size(); }
  Worker& worker(size_t index) { return workers_[index]; }
  const std::vector<Sink*>& sinks() const { return sinks_; }

  const std::vector<Source*>& sources() const { return sources_; }
  Role* role() const { return role_; }
  bool has_role(Role::Kind kind) const { return role_ != nullptr && role_->kind() == kind; }
  Share share() const { return share_; }
  // Null without --profile and --stats.
  Profiler* profiler() { return profiler_.get(); }
  Progress& progress() { return progress_; }
  void begin_operator(uint32_t site) { operator_site_ = workers_.front().stage_site = site; }
  // Where the scan that is being added, or is running, says what it reads and prunes. Not for use inside a task.
  FileTally& file_tally() { return file_tallies_[operator_at(operator_site_)]; }
  std::map<uint32_t, FileTally>& file_tallies() { return file_tallies_; }
  uint32_t operator_at(uint32_t site) const { return site == 0 ? 0 : program_.sites[site].operator_id; }

  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments) {
    auto owned = std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
    Kind& stage = *owned;
    stage.operator_site_ = operator_site_;
    stages_.push_back(std::move(owned));
    if constexpr (std::is_base_of_v<Source, Kind>) sources_.push_back(&stage);
    if constexpr (std::is_base_of_v<Sink, Kind>) sinks_.push_back(&stage);
    if constexpr (std::is_same_v<Pipeline, Kind>) pipelines_.push_back(&stage);
    if constexpr (std::is_base_of_v<Transaction, Kind>) transaction_ = &stage;
    return stage;
  }

  // From the parameters to the commit. Throws JobError or UsageError.
  void run();
  // Its three steps, for a Role to take.
  void start();
  void run_graph();
  void publish();
  // For a task of a cluster: what runs next reads this share, and numbers its tasks from `first_task`.
  void take_share(Share share, uint64_t first_task) {
    share_ = share;
    tasks_done_ = first_task;
  }
  uint64_t tasks_done() const { return tasks_done_; }

  // Runs tasks that may call `pipeline`. Every task that is claimed runs, and the earliest one's error is thrown.
  void run_phase(const Pipeline& pipeline, uint64_t task_count, const Task& task);
  // Likewise, but only this process's share of the tasks.
  void run_share(const Pipeline& pipeline, uint64_t task_count, const Task& task);
  // Likewise, for a stage's own work, which feeds no sink.
  void run_tasks(uint64_t task_count, const Task& task);
  // As Buffer::reserve, but all workers wait for the new pages. No task may be running.
  template <class X>
  X* reserve_together(Buffer<X>& buffer, size_t count) {
    if (count > buffer.capacity())
      touch_together(reinterpret_cast<char*>(buffer.reserve_untouched(count)), count * sizeof(X));
    return buffer.reserve(count);
  }
  // Returns the pages of some of Memory's regions to the system.
  void give_back(std::span<char* const> regions);
  void stop_claiming() { claim_limit_ = 0; }

  void check_cancelled(const Worker& worker) const {
    if (failed_task_.load(std::memory_order_relaxed) < worker.task) [[unlikely]]
      throw Cancelled{};
  }

  // "job.usql:3:14".
  std::string place(uint32_t site) const;
  // Turns the exception being handled into a JobError at `site`, unless it is one, or a cancellation, already.
  [[noreturn]] void rethrow_at(uint32_t site, const RowOrigins* origins = nullptr, uint32_t row = 0) const;

 private:
  struct Phase;

  void touch_together(char* bytes, size_t size);
  void run_sources();
  void close_sinks(std::vector<Sink*> ready);
  void release_sinks(const Pipeline& finished, std::vector<Sink*>& ready);
  void execute(Phase& phase, uint64_t task_count);
  void work(Phase& phase, Worker& worker);

  const Program& program_;
  JobOptions options_;
  Role* role_;
  Share share_;
  Paths paths_;
  Commit commit_;
  Memory memory_;
  std::vector<Worker> workers_;
  Buffer<> locals_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Source*> sources_;
  std::vector<Sink*> sinks_;
  std::vector<Pipeline*> pipelines_;
  Rejects* rejects_ = nullptr;
  Transaction* transaction_ = nullptr;
  uint64_t tasks_done_ = 0;
  uint32_t operator_site_ = 0;
  std::map<uint32_t, FileTally> file_tallies_;
  Progress progress_;
  // It outlives the pool, whose threads may have a signal of its timers pending.
  std::unique_ptr<Profiler> profiler_;
  alignas(64) std::atomic<uint64_t> claim_limit_ = 0;
  std::atomic<uint64_t> failed_task_ = UINT64_MAX;
  ThreadPool pool_;
};

}  // namespace usql::rt

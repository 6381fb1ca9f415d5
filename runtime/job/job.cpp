// The dataflow driver. Sources run one after another, each on all workers; a sink closes when its last feeder has
// finished, and its stage then runs its own pipeline. Graphs are walked with lists, so their depth is no concern.
#include "runtime/job/job.h"

#include <unordered_set>

#include "runtime/io/rejects.h"
#include "runtime/job/crash.h"
#include "runtime/job/huge_pages.h"
#include "runtime/profile/profiler.h"

namespace usql::rt {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;

// The sinks that rows from `pipeline` can reach at once, each before all those that it streams into.
std::vector<Sink*> reachable_sinks(const Pipeline& pipeline) {
  struct Visit {
    Sink* sink;
    const Pipeline* onward;
    size_t next = 0;
  };
  std::vector<Sink*> order;
  std::unordered_set<Sink*> seen;
  std::vector<Visit> path{{nullptr, &pipeline}};
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.onward != nullptr && visit.next < visit.onward->sinks().size()) {
      Sink* sink = visit.onward->sinks()[visit.next++];
      if (seen.insert(sink).second) path.push_back({sink, sink->streams_into()});
      continue;
    }
    if (visit.sink != nullptr) order.push_back(visit.sink);
    path.pop_back();
  }
  std::ranges::reverse(order);
  return order;
}

class SingleRow final : public Source {
 public:
  SingleRow(Job& job, Pipeline& pipeline) : Source(pipeline), job_(job) {}

  uint64_t size() const override { return 0; }
  void run() override {
    job_.run_phase(pipeline(), 1, [this](Worker& worker, uint64_t) { pipeline().run(worker, nullptr); });
  }

 private:
  Job& job_;
};

}  // namespace

void Pipeline::feed(Sink& sink) {
  if (std::ranges::find(sinks_, &sink) != sinks_.end()) return;
  sinks_.push_back(&sink);
  ++sink.open_feeders_;
}

void Pipeline::run(Worker& worker, const void* batch, const RowOrigins* origins) const {
  worker.job->check_cancelled(worker);
  // A streaming stage calls this in the middle of another pipeline's row.
  const uint32_t outer_site = std::exchange(worker.site, site_);
  const uint32_t outer_row = std::exchange(worker.row, kNoRow);
  const bool was_in_pipeline = std::exchange(worker.is_in_pipeline, true);
  const Arena::Mark mark = worker.row_arena.mark();
  const CrashScope scope(worker, site_);
  try {
    function_(&worker, batch);
  } catch (...) {
    worker.job->rethrow_at(worker.site, origins, worker.row);
  }
  worker.row_arena.release(mark);
  worker.site = outer_site;
  worker.row = outer_row;
  worker.is_in_pipeline = was_in_pipeline;
}

struct Job::Phase {
  const Task& task;
  std::vector<Sink*> sinks;
  uint32_t site = 0;
  std::mutex mutex;
  std::exception_ptr error;
  alignas(64) std::atomic<uint64_t> next_task = 0;
};

Job::Job(const Program& program, JobOptions options, Role* role)
    : program_(program),
      options_(std::move(options)),
      role_(role),
      paths_(options_.data_root, options_.mounts),
      commit_(options_.data_root),
      memory_(options_.memory, options_.threads, options_.temp_dir),
      workers_(options_.threads) {
  // Two lines apart, since neighbouring lines are fetched in pairs.
  const size_t stride = (program.locals_size + 255) & ~size_t{127};
  locals_.zeroed(stride * workers_.size());
  for (size_t index = 0; index < workers_.size(); ++index) {
    workers_[index].job = this;
    workers_[index].index = index;
    workers_[index].locals = locals_.data() + index * stride;
  }
  if (options_.stats || !options_.profiles.empty()) profiler_ = std::make_unique<Profiler>(*this);
}

Job::~Job() {
  for (const Worker& worker : workers_) {
    for (Memoized* kept : std::span(&worker.local<Memoized*>(0), program_.memo_count)) delete kept;
  }
}

void Job::run() {
  Worker& first = workers_.front();
  if (profiler_) profiler_->attach(first);
  bind_parameters(options_, program_, first.lasting_arena);
  try {
    if (role_ != nullptr) return role_->run(*this);
    start();
    run_graph();
    // Freeing pages takes a tenth as long as a sort does, and at exit one thread would do it all.
    give_back(memory_.regions());
    publish();
  } catch (...) {
    rethrow_at(first.site);
  }
}

void Job::publish() {
  begin_operator(0);
  transaction_ != nullptr ? transaction_->publish() : commit_.publish();
  rejects_->print_summary();
}

void Job::start() {
  commit_.recover();
  rejects_ = &add<Rejects>(*this);
  program_.start(this, &workers_.front());
  workers_.front().site = 0;

  size_t widest = 1;
  for (const Pipeline* pipeline : pipelines_) {
    widest = std::max<size_t>(
        widest, std::ranges::count_if(pipeline->sinks(), [this](const Sink* sink) { return sink != rejects_; }));
  }
  memory_.share_among(widest);
}

void Job::run_graph() {
  std::vector<Sink*> unfed;
  std::ranges::copy_if(sinks_, std::back_inserter(unfed), [](const Sink* sink) { return sink->open_feeders_ == 0; });
  close_sinks(std::move(unfed));
  run_sources();
  if (std::ranges::any_of(sinks_, [](const Sink* sink) { return sink->open_feeders_ != 0; })) {
    fail("internal error: a pipeline has no source");
  }
}

void Job::run_sources() {
  for (const auto& [id, tally] : file_tallies_) progress_.add_input(tally.bytes_read);
  const auto estimate = [this](Source* source) {
    begin_operator(source->operator_site());
    return source->estimate();
  };
  for (std::vector<Source*> waiting = sources_; !waiting.empty();) {
    const auto smallest = std::ranges::min_element(waiting, {}, estimate);
    Source* source = *smallest;
    waiting.erase(smallest);
    begin_operator(source->operator_site());
    progress_.begin_stage(operator_site_, file_tally().bytes_read);
    source->run();
    std::vector<Sink*> ready;
    release_sinks(source->pipeline(), ready);
    close_sinks(std::move(ready));
  }
}

// Depth first, so that a chain of stages gives its memory back before its siblings start.
void Job::close_sinks(std::vector<Sink*> ready) {
  while (!ready.empty()) {
    Sink* sink = ready.back();
    ready.pop_back();
    begin_operator(sink->operator_site());
    progress_.begin_stage(operator_site_, 0);
    if (const Pipeline* finished = sink->close()) release_sinks(*finished, ready);
  }
}

void Job::release_sinks(const Pipeline& finished, std::vector<Sink*>& ready) {
  for (size_t index = finished.sinks().size(); index-- != 0;) {
    Sink* sink = finished.sinks()[index];
    if (--sink->open_feeders_ == 0) ready.push_back(sink);
  }
}

void Job::run_phase(const Pipeline& pipeline, uint64_t task_count, const Task& task) {
  if (task_count == 0) return;
  Phase phase{task, reachable_sinks(pipeline), pipeline.site()};
  for (Sink* sink : phase.sinks) sink->begin_phase();
  progress_.begin_phase(task_count);
  execute(phase, task_count);
  progress_.end_phase();
  tasks_done_ += std::min<uint64_t>(phase.next_task, task_count);
}

void Job::run_share(const Pipeline& pipeline, uint64_t task_count, const Task& task) {
  const auto [first, end] = share_.of(task_count);
  run_phase(pipeline, end - first, [&](Worker& worker, uint64_t number) { task(worker, first + number); });
}

void Job::run_tasks(uint64_t task_count, const Task& task) {
  Phase phase{task};
  execute(phase, task_count);
}

void Job::touch_together(char* bytes, size_t size) {
  run_tasks(size / kHugePage, [bytes](Worker&, uint64_t page) { touch_ahead(bytes + page * kHugePage); });
}

void Job::give_back(std::span<char* const> regions) {
  run_tasks(regions.size(), [&](Worker&, uint64_t index) { madvise(regions[index], kHugePage, MADV_DONTNEED); });
}

void Job::execute(Phase& phase, uint64_t task_count) {
  claim_limit_ = task_count;
  pool_.run(std::min<uint64_t>(task_count, workers_.size()), [&](size_t index) { work(phase, workers_[index]); });
  if (phase.error) std::rethrow_exception(phase.error);
}

void Job::work(Phase& phase, Worker& worker) {
  // A number is taken only if it will be run, for later tasks may wait for it.
  const auto claim = [&] {
    worker.task = phase.next_task;
    while (worker.task < claim_limit_) {
      if (phase.next_task.compare_exchange_weak(worker.task, worker.task + 1)) return true;
    }
    return false;
  };
  const auto tell_sinks = [&](void (Sink::*event)(Worker&)) {
    for (Sink* sink : phase.sinks) {
      worker.stage_site = sink->operator_site();
      (sink->*event)(worker);
    }
    worker.stage_site = operator_site_;
  };
  try {
    try {
      worker.stage_site = operator_site_;
      if (profiler_) profiler_->attach(worker);
      while (claim()) {
        if (worker.index == 0) progress_.reach(worker.task);
        worker.sequence = (tasks_done_ + worker.task) << 32;
        worker.site = phase.site;
        phase.task(worker, worker.task);
        tell_sinks(&Sink::end_task);
      }
      check_cancelled(worker);
      tell_sinks(&Sink::end_phase);
      worker.site = 0;
    } catch (...) {
      rethrow_at(worker.site);
    }
  } catch (const Cancelled&) {
    // The earlier task's error stands for this one too.
    stop_claiming();
  } catch (...) {
    stop_claiming();
    const std::lock_guard lock(phase.mutex);
    if (worker.task >= failed_task_) return;
    failed_task_ = worker.task;
    phase.error = std::current_exception();
    for (Sink* sink : phase.sinks) sink->cancel_after(worker.task);
  }
}

std::string Job::place(uint32_t site) const {
  if (site == 0 || site >= program_.site_count) return program_.script_name;
  const Site& at = program_.sites[site];
  return concat(source_name(program_, at), ':', at.line, ':', at.column);
}

void Job::rethrow_at(uint32_t site, const RowOrigins* origins, uint32_t row) const {
  std::string cause;
  try {
    throw;
  } catch (const JobError&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::bad_alloc&) {
    cause = "out of memory; a lower --memory sends rows to disk sooner";
  } catch (const std::exception& error) {
    cause = printable(error.what(), 4096);
  } catch (...) {
    cause = "the code-behind threw something that is not a std::exception";
  }
  throw JobError(concat(place(site), ": error: ", cause, origins != nullptr ? origins->describe_row(row) : ""));
}

void usql_begin_operator(Job* job, uint32_t site) { job->begin_operator(site); }

Pipeline* usql_pipeline(Job* job, PipelineFunction function, uint32_t site) {
  return &job->add<Pipeline>(function, site);
}

void usql_pipeline_feeds(Pipeline* pipeline, Sink* sink) { pipeline->feed(*sink); }

void usql_single_row(Job* job, Pipeline* pipeline) { job->add<SingleRow>(*job, *pipeline); }

void usql_raise(Job* job, const String* message, bool is_error, uint32_t site) {
  if (message->is_null()) throw JobError(job->place(site) + ": error: the message of RAISE is null");
  const std::string text = printable(message->view(), 4096);
  if (is_error) throw JobError(concat(job->place(site), ": error: RAISE ERROR: ", text));
  if (job->role() != nullptr && !job->has_role(Role::Kind::kSubmitter)) return;
  print_message(concat(job->place(site), ": warning: RAISE WARNING: ", text));
}

}  // namespace usql::rt

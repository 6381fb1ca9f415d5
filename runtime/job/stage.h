// The nodes and edges of a job's graph.
//
// Work happens in phases. A phase is a numbered list of tasks that all call one pipeline, and workers claim the
// tasks in order. Every sink that the pipeline can reach, directly or through stages that stream, hears when the
// phase and each task begin and end: upstream sinks first, so that what they flush still belongs to the task.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "runtime/abi/job.h"

namespace usql::rt {

struct KeyFilter;

struct alignas(64) Worker : WorkerState {
  Job* job = nullptr;
  size_t index = 0;
  uint64_t task = 0;  // Within the phase.
  // For a sample whose stack shows no line of the script: it belongs to `site` inside a pipeline, else to `stage_site`.
  uint32_t stage_site = 0;
  bool is_in_pipeline = false;
  bool is_profiled = false;

  template <class Part>
  Part& local(uint64_t offset) const {
    return *reinterpret_cast<Part*>(locals + offset);
  }
};

// Whatever the job owns until it ends.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  virtual ~Stage() = default;

  // Where the operator stands that this stage is part of.
  uint32_t operator_site() const { return operator_site_; }

 private:
  friend class Job;
  uint32_t operator_site_ = 0;
};

// What changes together with the job's files. A job has at most one.
class Transaction : public Stage {
 public:
  // Does what Commit::publish does.
  virtual void publish() = 0;

  // On a cluster: the submitter keeps what the job will read for as long as the file that `hold` returns is there, and
  // the committer adopts the changes of each task.
  virtual std::string hold(const std::string& name) = 0;
  virtual std::string changes() = 0;
  virtual void adopt(std::string_view changes) = 0;
};

class Source : public Stage {
 public:
  explicit Source(Pipeline& pipeline) : pipeline_(pipeline) {}

  Pipeline& pipeline() const { return pipeline_; }
  // Roughly the bytes to read. Small sources run first, which makes them the build sides of joins.
  virtual uint64_t size() const = 0;
  // Roughly the bytes that it would give if it ran now. This may run tasks, and shrinks as joins publish filters.
  virtual uint64_t estimate() { return size(); }
  // Roughly the bytes of text that take as long to read. This too may run tasks.
  virtual uint64_t work() { return size(); }
  // The share of its rows that the last estimate expects to pass its tests, and whether a filter is among those.
  virtual double passing() const { return 1; }
  virtual bool tests(const KeyFilter&) const { return false; }
  virtual void run() = 0;
  // Whether `run` keeps to Job::share(). If not, one task of a cluster reads everything.
  virtual bool divides() const { return false; }

 private:
  Pipeline& pipeline_;
};

// Stands for an input that nothing needs. Its pipeline is never called, but finishes like any other.
class EmptySource final : public Source {
 public:
  using Source::Source;

  uint64_t size() const override { return 0; }
  void run() override {}
};

class Sink : public Stage {
 public:
  // The pipeline that this sink would call while it is being fed, if a phase began now.
  virtual Pipeline* streams_into() const { return nullptr; }

  // Called while no task runs.
  virtual void begin_phase() {}
  virtual void end_task(Worker&) {}
  // Called on each worker that took part, after its last task.
  virtual void end_phase(Worker&) {}
  // `task` has failed: no later task may go on waiting for it.
  virtual void cancel_after(uint64_t /*task*/) {}

  // No more rows will come. Runs the stage's own phases, and returns the pipeline that is thereby finished, if any.
  virtual Pipeline* close() = 0;

  // For the profile: what came in as records or as text. An operator adds its sinks in the order of its inputs.
  void count_bytes(const Worker& worker, uint64_t size) {
    if (worker.is_profiled) counted_bytes_ += size;
  }
  uint64_t counted_bytes() const { return counted_bytes_; }

  size_t open_feeders() const { return open_feeders_; }

 private:
  friend class Job;
  friend class Pipeline;
  size_t open_feeders_ = 0;
  std::atomic<uint64_t> counted_bytes_ = 0;
};

// Says where the rows of a scan's batch came from.
class RowOrigins {
 public:
  // A note for an error message, or nothing if the batch has no such row.
  virtual std::string describe_row(uint32_t row) const = 0;

 protected:
  ~RowOrigins() = default;
};

class Pipeline : public Stage {
 public:
  Pipeline(PipelineFunction function, uint32_t site) : function_(function), site_(site) {}

  uint32_t site() const { return site_; }
  const std::vector<Sink*>& sinks() const { return sinks_; }
  void feed(Sink& sink);

  // Calls the generated code. What that throws leaves as a JobError.
  void run(Worker& worker, const void* batch, const RowOrigins* origins = nullptr) const;

 private:
  PipelineFunction function_;
  uint32_t site_;
  std::vector<Sink*> sinks_;
};

}  // namespace usql::rt

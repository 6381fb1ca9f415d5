// What --profile and --stats add to a job: samples while it runs, and a report when it is done.
#pragma once

#include "runtime/profile/key_samples.h"
#include "runtime/profile/sampler.h"

namespace usql::rt {

struct JobOptions;

class Profiler {
 public:
  explicit Profiler(Job& job);

  // Call it on the worker's own thread, as often as is convenient.
  void attach(Worker& worker);
  KeySamples& keys(const Worker& worker) { return keys_[worker.index]; }
  // For the thread that waits for the job, several times a second.
  void gather() { sampler_.gather(); }

  // These are for that thread too, once the job has run.
  Report report();
  void publish();

 private:
  void report_counters(Report& report) const;
  void report_samples(Report& report) const;

  Job& job_;
  double started_at_;
  double cpu_before_;
  Sampler sampler_;
  std::vector<KeySamples> keys_;
};

// Prints and writes what the job's flags ask for. The outputs stand by now, so a failure is only a warning.
void publish_report(const Report& finished, const Program& program, const JobOptions& options);

}  // namespace usql::rt

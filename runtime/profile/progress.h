// How far a job has come, and the bar that shows it on a terminal.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/abi/job.h"

namespace usql::rt {

// The job's own thread writes it, so workers share nothing for its sake.
class Progress {
 public:
  using Clock = std::chrono::steady_clock;

  void add_input(uint64_t bytes);
  // `bytes` is the stage's part of the input.
  void begin_stage(uint32_t site, uint64_t bytes);
  // A source with several phases says before each what it covers. Otherwise one phase covers the whole stage.
  void expect(uint64_t bytes, uint64_t tasks);
  void begin_phase(uint64_t tasks);
  void reach(uint64_t task) { task_.store(task, std::memory_order_relaxed); }
  void end_phase();

  // While a scan runs this is about the whole input; otherwise, about the phase.
  std::string describe(const Program& program, Clock::time_point start) const;

 private:
  struct Extent {
    uint64_t bytes = 0;
    uint64_t tasks = 0;
  };

  mutable std::mutex mutex_;
  uint32_t site_ = 0;
  uint64_t input_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t stage_end_ = 0;  // What `done_bytes_` will be after this stage.
  std::optional<Extent> expected_;
  Extent phase_;
  Clock::time_point phase_start_;
  std::atomic<uint64_t> task_ = 0;
};

// Draws nothing in a job's first second, in the background, or where standard error is not a terminal.
class ProgressBar {
 public:
  ProgressBar(const Progress& progress, const Program& program) : progress_(progress), program_(program) {}
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void draw() const;

 private:
  const Progress& progress_;
  const Program& program_;
  Progress::Clock::time_point start_ = Progress::Clock::now();
};

}  // namespace usql::rt

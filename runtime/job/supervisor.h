// Runs a job on a thread of its own while this one waits for it or for a signal, so that a job stops at once and cleans
// up, even from inside user code that never returns.
#pragma once

#include <csignal>
#include <functional>

#include "runtime/job/job.h"

namespace usql::rt {

// Holds back the signals that ask a job to stop, in this thread and those that it starts.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  // Returns the signal that arrived, or 0 once `other` can be read or `tick`, which is called now and then, says false.
  int wait(const File& other, const std::function<bool()>& tick) const;
  // The parent should see that the signal ended the job.
  [[noreturn]] void die_by(int number) const;

 private:
  sigset_t signals_{};
  sigset_t previous_{};
  File arrivals_;
};

// If the job succeeds and has a profiler, `use_profile` gets that.
void supervise(const Program& program, JobOptions options, Role* role,
               const std::function<void(Profiler&)>& use_profile);

// The exception being handled, as the job prints it.
std::string describe_failure(const Program& program);

}  // namespace usql::rt

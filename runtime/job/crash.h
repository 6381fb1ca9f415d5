// Says where a job was when it crashed, which only code-behind should be able to make it do.
#pragma once

#include <functional>

#include "runtime/abi/job.h"

namespace usql::rt {

// Leaves alone a signal that is handled already, as by a sanitizer.
void report_crashes(const Program& program);

// While it lives, a crash of this thread is placed at the worker's site, in the pipeline that starts at
// `pipeline_site`.
class CrashScope {
 public:
  CrashScope(const WorkerState& worker, uint32_t pipeline_site);
  ~CrashScope();
  CrashScope(const CrashScope&) = delete;
  CrashScope& operator=(const CrashScope&) = delete;

 private:
  friend void report_crashes(const Program& program);

  const WorkerState& worker_;
  uint32_t pipeline_site_;
  const CrashScope* outer_;
};

// Runs `body` with a second stack for signals, on which even an overflow of the first can be reported.
void with_signal_stack(const std::function<void()>& body);

}  // namespace usql::rt

// The heap may be broken, so the handler allocates nothing. The next job removes the files that this one staged.
#include "runtime/job/crash.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <tuple>
#include <utility>

namespace usql::rt {
namespace {

const Program* reported_program = nullptr;
thread_local const CrashScope* innermost = nullptr;

}  // namespace

CrashScope::CrashScope(const WorkerState& worker, uint32_t pipeline_site)
    : worker_(worker), pipeline_site_(pipeline_site), outer_(std::exchange(innermost, this)) {}

CrashScope::~CrashScope() { innermost = outer_; }

void report_crashes(const Program& program) {
  reported_program = &program;
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK | static_cast<int>(SA_RESETHAND);
  action.sa_handler = [](int number) {
    if (innermost != nullptr) {
      const Site& site = reported_program->sites[innermost->worker_.site];
      char text[1024];
      const int size = std::snprintf(
          text, sizeof text,
          "%.400s:%u:%u: error: the job crashed (%s) in the pipeline that starts at line %u; no output was changed\n"
          "note: usqlc run --sanitize finds such faults in code-behind\n",
          source_name(*reported_program, site), site.line, site.column, sigdescr_np(number),
          reported_program->sites[innermost->pipeline_site_].line);
      std::ignore = write(STDERR_FILENO, text, static_cast<size_t>(size));
    }
    raise(number);
  };
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    struct sigaction previous{};
    sigaction(number, nullptr, &previous);
    if (previous.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
  }
}

void with_signal_stack(const std::function<void()>& body) {
  char room[64 << 10];
  const stack_t own{.ss_sp = room, .ss_flags = 0, .ss_size = sizeof room};
  stack_t previous{};
  sigaltstack(&own, &previous);
  body();
  sigaltstack(&previous, nullptr);
}

}  // namespace usql::rt

// A job's `main`. The job runs on a thread of its own while this one waits for it or for a signal, so that a job
// stops at once and cleans up, even from inside user code that never returns.
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "runtime/io/file.h"
#include "runtime/job/crash.h"
#include "runtime/job/job.h"
#include "runtime/job/machine.h"
#include "runtime/profile/profiler.h"

namespace usql::rt {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// Holds back the signals that ask a job to stop, in this thread and those that it starts.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      // One that was ignored, as under nohup, stays so.
      if (action.sa_handler != SIG_IGN) sigaddset(&signals_, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals_, &previous_);
    arrivals_ = File(signalfd(-1, &signals_, SFD_CLOEXEC), "signalfd");
  }
  ~StopSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

  // Returns the signal that arrived, or 0 once `other` can be read. Calls `tick` now and then meanwhile.
  int wait(const File& other, const std::function<void()>& tick) const {
    constexpr int kTickMilliseconds = 100;
    pollfd watched[] = {{other.descriptor(), POLLIN, 0}, {arrivals_.descriptor(), POLLIN, 0}};
    for (int ready = 0; (ready = poll(watched, 2, kTickMilliseconds)) == 0 || (ready < 0 && errno == EINTR);) tick();
    signalfd_siginfo arrival{};
    if (watched[1].revents == 0 || read(arrivals_.descriptor(), &arrival, sizeof arrival) < 0) return 0;
    return static_cast<int>(arrival.ssi_signo);
  }

  // The parent should see that the signal ended the job.
  [[noreturn]] void die_by(int number) const {
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    raise(number);
    _exit(128 + number);
  }

 private:
  sigset_t signals_{};
  sigset_t previous_{};
  File arrivals_;
};

void supervise(const Program& program, JobOptions options) {
  // A file-size limit then shows as a failed write.
  std::signal(SIGXFSZ, SIG_IGN);
  report_crashes(program);
  const StopSignals signals;
  const File finished(eventfd(0, EFD_CLOEXEC), "eventfd");
  if (!finished.is_open()) fail_on_file(program.script_name, "start");
  Job job(program, std::move(options));
  std::exception_ptr error;
  {
    const Thread runner([&] {
      try {
        job.run();
      } catch (...) {
        error = std::current_exception();
      }
      eventfd_write(finished.descriptor(), 1);
    });
    const ProgressBar bar(job.progress(), program);
    const auto tick = [&] {
      if (job.profiler() != nullptr) job.profiler()->gather();
      bar.draw();
    };
    while (const int number = signals.wait(finished, tick)) {
      if (!job.commit().abandon()) continue;
      print_message(concat(program.script_name, ": error: stopped by a signal; no output was changed"));
      signals.die_by(number);
    }
  }
  if (error) std::rethrow_exception(error);
  if (job.profiler() != nullptr) job.profiler()->publish();
}

}  // namespace

int usql_run_job(int argc, char** argv, const Program* program) {
  try {
    std::optional<JobOptions> options = parse_options(argc, argv, *program);
    if (!options) return kDone;
    const std::string missing = missing_cpu_features(program->cpu_features != nullptr ? program->cpu_features : "");
    if (!missing.empty()) {
      fail("this job was built for --cpu ", program->cpu, ", but this processor lacks ", missing,
           "; rebuild it with --cpu x86-64");
    }
    supervise(*program, std::move(*options));
    return kDone;
  } catch (const UsageError& error) {
    print_message(
        concat(program->script_name, ": error: ", error.what(), "\nRun with --help for the flags and parameters."));
    return kWrongUsage;
  } catch (const JobError& error) {
    print_message(error.what());
  } catch (const std::exception& error) {
    print_message(concat(program->script_name, ": error: ", error.what()));
  }
  return kFailed;
}

}  // namespace usql::rt

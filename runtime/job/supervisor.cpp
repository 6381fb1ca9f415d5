#include "runtime/job/supervisor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "runtime/io/file.h"
#include "runtime/job/crash.h"
#include "runtime/job/job.h"
#include "runtime/profile/profiler.h"

namespace usql::rt {

StopSignals::StopSignals() {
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

StopSignals::~StopSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

int StopSignals::wait(const File& other, const std::function<bool()>& tick) const {
  constexpr int kTickMilliseconds = 100;
  pollfd watched[] = {{other.descriptor(), POLLIN, 0}, {arrivals_.descriptor(), POLLIN, 0}};
  for (int ready = 0; (ready = poll(watched, 2, kTickMilliseconds)) == 0 || (ready < 0 && errno == EINTR);) {
    if (!tick()) return 0;
  }
  signalfd_siginfo arrival{};
  if (watched[1].revents == 0 || read(arrivals_.descriptor(), &arrival, sizeof arrival) < 0) return 0;
  return static_cast<int>(arrival.ssi_signo);
}

void StopSignals::die_by(int number) const {
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
  raise(number);
  _exit(128 + number);
}

void supervise(const Program& program, JobOptions options, Role* role,
               const std::function<void(Profiler&)>& use_profile) {
  // A file-size limit then shows as a failed write.
  std::signal(SIGXFSZ, SIG_IGN);
  report_crashes(program);
  const StopSignals signals;
  const File finished(eventfd(0, EFD_CLOEXEC), "eventfd");
  if (!finished.is_open()) fail_on_file(program.script_name, "start");
  Job job(program, std::move(options), role);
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
      return true;
    };
    while (const int number = signals.wait(finished, tick)) {
      if (!job.commit().abandon()) continue;
      // A task of a cluster does not speak for its job.
      if (role == nullptr || job.has_role(Role::Kind::kSubmitter))
        print_message(concat(program.script_name, ": error: stopped by a signal; no output was changed"));
      signals.die_by(number);
    }
  }
  if (error) std::rethrow_exception(error);
  if (job.profiler() != nullptr) use_profile(*job.profiler());
}

std::string describe_failure(const Program& program) {
  try {
    throw;
  } catch (const JobError& error) {
    return error.what();
  } catch (const std::exception& error) {
    return concat(program.script_name, ": error: ", error.what());
  }
}

}  // namespace usql::rt

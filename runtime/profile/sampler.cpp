// The signal handler only unwinds into its worker's ring; another thread takes the samples from there.
//
// A CPU timer fires at the kernel's tick, whatever period is asked for, so a sample weighs the CPU time since the last.
#include "runtime/profile/sampler.h"

#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <optional>
#include <utility>

#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

constexpr size_t kDeepestStack = 60;
constexpr size_t kRingSize = 512;
constexpr long kPeriodNanoseconds = 2'000'000;
constexpr double kShortestSlice = 0.008;
constexpr size_t kMostSlices = 400;

struct Sample {
  double time;
  double cpu_seconds;
  uint32_t site;
  uint32_t depth;
  uintptr_t addresses[kDeepestStack];
};

// `sample` holds the address that was interrupted. The frames before that one are the handler's.
void unwind(Sample& sample) {
  struct Walk {
    Sample& sample;
    bool is_past_handler = false;
  } walk{sample};
  const auto step = [](_Unwind_Context* context, void* state) {
    auto& [stack, is_past_handler] = *static_cast<Walk*>(state);
    const uintptr_t address = _Unwind_GetIP(context);
    if (is_past_handler && address != 0) stack.addresses[stack.depth++] = address - 1;
    is_past_handler |= address == stack.addresses[0];
    return stack.depth == kDeepestStack ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &walk);
}

}  // namespace

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

struct Sampler::Lane {
  // With the ring full, the time goes to the next sample.
  void take_sample(const ucontext_t& context) {
    if (written - gathered == kRingSize) return;
    Sample& sample = ring[written % kRingSize];
    const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    sample.time = seconds_on(CLOCK_MONOTONIC);
    sample.cpu_seconds = cpu - std::exchange(last_cpu, cpu);
    sample.site = worker->is_in_pipeline ? worker->site : worker->stage_site;
    sample.addresses[0] = static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
    sample.depth = 1;
    // While it throws, this thread may hold the unwinder's lock.
    if (std::uncaught_exceptions() == 0) unwind(sample);
    ++written;
  }

  const Worker* worker = nullptr;
  std::optional<timer_t> timer;
  double last_cpu = 0;
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> gathered = 0;
  std::unique_ptr<Sample[]> ring = std::make_unique_for_overwrite<Sample[]>(kRingSize);
  std::vector<Slice> slices;
};

Sampler::Sampler(size_t workers) : start_(seconds_on(CLOCK_MONOTONIC)), slice_seconds_(kShortestSlice) {
  while (lanes_.size() < workers) lanes_.push_back(std::make_unique<Lane>());
  // The unwinder allocates when it is first used, which a handler must not.
  Sample first{.depth = 1};
  unwind(first);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int, siginfo_t* signal, void* context) {
    if (signal->si_code != SI_TIMER) return;
    const int error = errno;
    static_cast<Lane*>(signal->si_value.sival_ptr)->take_sample(*static_cast<const ucontext_t*>(context));
    errno = error;
  };
  sigaction(SIGPROF, &action, nullptr);
}

Sampler::~Sampler() { stop(); }

void Sampler::attach(const Worker& worker) {
  Lane& lane = *lanes_[worker.index];
  lane.worker = &worker;
  lane.last_cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPROF);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event.sigev_value.sival_ptr = &lane;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    fail("cannot start the profiler's timer: ", std::strerror(errno));
  lane.timer = timer;
  const itimerspec period{{0, kPeriodNanoseconds}, {0, kPeriodNanoseconds}};
  timer_settime(timer, 0, &period, nullptr);
}

void Sampler::gather() {
  for (const auto& lane : lanes_) {
    for (; lane->gathered != lane->written; ++lane->gathered, ++sample_count_) {
      const Sample& sample = lane->ring[lane->gathered % kRingSize];
      const auto entry = stacks_.try_emplace({{sample.addresses, sample.addresses + sample.depth}, sample.site}).first;
      entry->second += sample.cpu_seconds;
      const double time = sample.time - start_;
      while (time >= kMostSlices * slice_seconds_) widen_slices();
      const auto index = static_cast<size_t>(time / slice_seconds_);
      if (lane->slices.size() <= index) lane->slices.resize(index + 1);
      lane->slices[index][&entry->first] += sample.cpu_seconds;
    }
  }
}

void Sampler::widen_slices() {
  slice_seconds_ *= 2;
  for (const auto& lane : lanes_) {
    std::vector<Slice> wider((lane->slices.size() + 1) / 2);
    for (size_t index = 0; index < lane->slices.size(); ++index) {
      for (const auto& [stack, seconds] : lane->slices[index]) wider[index / 2][stack] += seconds;
    }
    lane->slices = std::move(wider);
  }
}

void Sampler::stop() {
  for (const auto& lane : lanes_) {
    if (const std::optional<timer_t> timer = std::exchange(lane->timer, std::nullopt)) timer_delete(*timer);
  }
  gather();
}

double Sampler::elapsed() const { return seconds_on(CLOCK_MONOTONIC) - start_; }

const std::vector<Sampler::Slice>& Sampler::slices(size_t worker) const { return lanes_[worker]->slices; }

}  // namespace usql::rt

// A phase's tasks are claimed in order and are of much the same size, so the latest one's number measures it.
#include "runtime/profile/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "runtime/job/errors.h"
#include "runtime/profile/units.h"

namespace usql::rt {
namespace {

std::string bar(double fraction) {
  constexpr size_t kWidth = 20;
  const auto filled = static_cast<size_t>(fraction * kWidth);
  return concat('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ",
                static_cast<int>(100 * fraction), '%');
}

double seconds_since(Progress::Clock::time_point start) {
  return std::chrono::duration<double>(Progress::Clock::now() - start).count();
}

std::string time_left(double fraction, double elapsed) {
  if (fraction <= 0) return "";
  const auto left = static_cast<uint64_t>(std::ceil(elapsed * (1 - fraction) / fraction));
  return left < 120 ? concat("  ", left, " s left") : concat("  ", (left + 30) / 60, " min left");
}

}  // namespace

void Progress::add_input(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  input_bytes_ += bytes;
}

void Progress::begin_stage(uint32_t site, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  site_ = site;
  done_bytes_ = stage_end_;
  stage_end_ += bytes;
  expected_.reset();
}

void Progress::expect(uint64_t bytes, uint64_t tasks) {
  const std::lock_guard lock(mutex_);
  expected_ = {bytes, tasks};
}

void Progress::begin_phase(uint64_t tasks) {
  const std::lock_guard lock(mutex_);
  phase_ = expected_.value_or(Extent{stage_end_ - done_bytes_, tasks});
  phase_.bytes = std::min(phase_.bytes, stage_end_ - done_bytes_);
  phase_start_ = Clock::now();
  task_ = 0;
}

void Progress::end_phase() {
  const std::lock_guard lock(mutex_);
  done_bytes_ += phase_.bytes;
  phase_ = {};
}

std::string Progress::describe(const Program& program, Clock::time_point start) const {
  const std::lock_guard lock(mutex_);
  const double of_phase = std::min(0.99, ratio(task_.load(), phase_.tasks));
  const double bytes = static_cast<double>(done_bytes_) + of_phase * static_cast<double>(phase_.bytes);
  const double elapsed = seconds_since(start);
  const std::string speed = concat("  ", bytes_text(bytes / elapsed), "/s");
  const std::string line = site_ == 0 ? "" : concat("  line ", program.sites[site_].line);
  if (phase_.bytes == 0 && phase_.tasks != 0)
    return concat(bar(of_phase), " of this step", speed, time_left(of_phase, seconds_since(phase_start_)), line);
  const double of_input = std::min(1.0, ratio(bytes, input_bytes_));
  return concat(bar(of_input), " of ", bytes_text(input_bytes_), speed,
                of_input < 1 ? time_left(of_input, elapsed) : "", line);
}

ProgressBar::~ProgressBar() { print_status(""); }

void ProgressBar::draw() const {
  if (seconds_since(start_) < 1 || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  if (const char* terminal = std::getenv("TERM"); terminal != nullptr && std::string_view(terminal) == "dumb") return;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // A line that wrapped could not be erased.
  print_status(progress_.describe(program_, start_).substr(0, size.ws_col > 1 ? size.ws_col - 1U : 79U));
}

}  // namespace usql::rt

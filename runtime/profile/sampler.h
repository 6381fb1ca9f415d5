// Samples the stacks of workers, by a timer on each one's CPU clock.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <vector>

#include "runtime/job/stage.h"

namespace usql::rt {

double seconds_on(clockid_t clock);

struct Stack {
  std::vector<uintptr_t> addresses;  // Innermost first. Each is inside the instruction that was running or calling.
  uint32_t site;                     // Where the worker itself said that it was.

  auto operator<=>(const Stack&) const = default;
};

class Sampler {
 public:
  using StackTimes = std::map<Stack, double>;
  // CPU seconds for each stack, which is known by its place in `stacks()`.
  using Slice = std::map<const Stack*, double>;

  explicit Sampler(size_t workers);
  ~Sampler();

  // Call it once, on the worker's own thread. Throws if the system has no timer to spare.
  void attach(const Worker& worker);
  // Empties the workers' buffers, which hold a few seconds each. One other thread calls this and all that follows.
  void gather();
  void stop();

  const StackTimes& stacks() const { return stacks_; }
  uint64_t sample_count() const { return sample_count_; }
  double elapsed() const;
  // A worker's time in equal slices. They double in length as the job goes on, so there are never many.
  const std::vector<Slice>& slices(size_t worker) const;
  double slice_seconds() const { return slice_seconds_; }

 private:
  struct Lane;

  void widen_slices();

  std::vector<std::unique_ptr<Lane>> lanes_;
  StackTimes stacks_;
  uint64_t sample_count_ = 0;
  double start_;
  double slice_seconds_;
};

}  // namespace usql::rt

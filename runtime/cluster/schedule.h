// Cuts a job's graph into stages. Every process works this out alike, from what the submitter found.
//
// A step is a pipeline with what drives it. A source may run in any stage; an aggregate, a sort or a join, in any after
// those that feed it. The large side of a join is held back until the small side is complete, so that its rows may
// stream through a copy of that side and need not cross. Whether they do is decided when its size is known.
#pragma once

#include <vector>

#include "runtime/job/job.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt::cluster {

inline constexpr uint32_t kNever = UINT32_MAX;

struct Step {
  struct Input {
    RecordSink* sink;
    std::vector<size_t> feeders;
    // Roughly the bytes of the largest source that it depends on, before any join's filter.
    uint64_t weight = 0;
    // The share of its rows that tests have left.
    double passing = 1;
    // The first stage by which it is complete.
    uint32_t ready = kNever;
  };

  Pipeline* pipeline = nullptr;
  Source* source = nullptr;
  // A join's small side is the first.
  std::vector<Input> inputs;
  uint64_t weight = 0;
  double passing = 1;
  uint64_t work = 0;  // Of its source.
  // kNever for a UNION ALL, and for a join whose small side is always copied: they run when their feeders do.
  uint32_t stage = kNever;
  bool is_in_one_task = false;

  bool is_join() const { return inputs.size() == 2; }
  bool is_relay() const { return inputs.size() == 1 && inputs[0].sink->crossing().route == Crossing::Route::kNowhere; }
  const Input& small() const { return inputs.front(); }
  const Input& large() const { return inputs.back(); }
};

// The bytes that every task may copy, so that `weight` bytes need not cross.
inline uint64_t affordable_copy(uint64_t weight, uint64_t tasks) {
  constexpr uint64_t kLargestCopy = uint64_t{256} << 20;
  return tasks == 1 ? kLargestCopy : std::min(weight / 2 / tasks, kLargestCopy);
}

struct Schedule {
  // In the order in which one host would finish them, so each follows its feeders.
  std::vector<Step> steps;
  // The tasks of each stage, less the commit.
  std::vector<uint32_t> widths;
};

// What the submitter has found of a source.
struct SourceSize {
  uint64_t estimate;
  uint64_t work;
  double passing;
};

// `sizes` has one for each of the job's sources. Throws if the graph is too large.
Schedule make_schedule(Job& job, const std::vector<SourceSize>& sizes);

}  // namespace usql::rt::cluster

// One task's part of a job's graph.
#pragma once

#include "runtime/cluster/inbox.h"
#include "runtime/cluster/outbox.h"
#include "runtime/cluster/schedule.h"

namespace usql::rt::cluster {

// One task gets through so many bytes sooner than Slurm would start others.
inline uint64_t light_work(const JobOptions& options) { return 256 * options.morsel_size; }
// Whether one task had better do all of it.
bool is_light(Job& job, const Schedule& schedule, uint32_t stage, const Inbox& inbox);

// `begin_step` hears the index of each step before it runs. Returns what has been written to `outbox`.
std::vector<Parcel> run_stage(Job& job, const Schedule& schedule, uint32_t stage, Job::Share share, const Inbox& inbox,
                              Outbox& outbox, const std::function<void(size_t)>& begin_step);

// The committer's part: writes the pieces that the tasks have left, and closes the outputs.
void gather_outputs(Job& job, const Inbox& inbox);

}  // namespace usql::rt::cluster

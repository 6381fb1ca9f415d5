// Slurm's commands, and the batch script. No user's text passes through a shell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace usql::rt::cluster {

using Words = std::vector<std::string>;

// A task ends with this, or with 0, once it has recorded its result. After any other end it is tried again.
inline constexpr int kRecordedFailure = 65;
inline constexpr int kMostAttempts = 3;

// Takes the job's folder, the stage and, outside an array, the task.
extern const std::string_view kBatchScript;

// Why a user's option cannot be passed to sbatch; or nothing.
std::string fault_of_option(std::string_view word);
// `script` is the batch script and its arguments. It starts when the array `after`, if any, has ended in any way.
std::string submit_array(const std::string& name, const Words& options, uint32_t size, const std::string& after,
                         const Words& script);
void cancel_arrays(const Words& ids);
// Those of `ids` that wait or run; nothing if Slurm does not answer.
std::optional<Words> queued_arrays(const Words& ids);
// In Slurm's word, such as "Resources"; nothing if no task of the array waits.
std::string reason_for_waiting(const std::string& id);

// Runs the batch script in this task's own allocation.
void run_here(const Words& script);

Words lines_of(std::string_view text);

}  // namespace usql::rt::cluster

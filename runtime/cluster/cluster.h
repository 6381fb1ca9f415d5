// The two ways in which a job's executable takes part in a run on Slurm.
#pragma once

#include <string>
#include <vector>

#include "runtime/job/options.h"

namespace usql::rt::cluster {

// The batch script gives this as the first argument.
inline constexpr std::string_view kTaskFlag = "--cluster-task";

// Both return the exit status.
int submit(const Program& program, const JobOptions& options, std::vector<std::string> command);
int run_task(const Program& program, const std::vector<std::string>& arguments);

}  // namespace usql::rt::cluster

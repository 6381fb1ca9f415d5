// A job's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/job.h"

namespace usql::rt {

struct Assignment {
  std::string name;
  std::string value;
};

struct JobOptions {
  std::string data_root = ".";
  std::vector<Assignment> parameters;
  std::vector<Assignment> mounts;
  size_t threads = 1;
  uint64_t memory = 0;
  std::string temp_dir;
  bool allow_empty = false;
  std::string rejects;
  std::vector<std::string> profiles;
  bool stats = false;
  size_t morsel_size = size_t{256} << 10;

  // With --submit; otherwise `tasks` is 0.
  uint32_t tasks = 0;
  bool detach = false;
  bool splits_all = false;
  std::string shared_dir;
  std::vector<std::string> sbatch_options;
};

// Fills in the machine's defaults. Gives nothing once it has printed the help or the manifest. Throws UsageError.
std::optional<JobOptions> parse_options(int argc, char** argv, const Program& program);

// Gives each parameter the value from the command line, or else from the build. Throws UsageError.
void bind_parameters(const JobOptions& options, const Program& program, Arena& arena);

}  // namespace usql::rt

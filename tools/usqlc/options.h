// The command line of usqlc.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>

#include "codegen/link/link.h"

namespace usql {

inline constexpr int kScriptAtFault = 1;
inline constexpr int kWrongUsage = 2;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Options {
  enum class Command : uint8_t {
    kRun,
    kBuild,
    kCheck,
    kExplain,
    kProfile,
    kSubmit,
    kStatus,
    kCancel,
    kCatalogList,
    kCatalogShow
  };

  Command command = Command::kRun;
  std::string script;
  std::string output;
  std::string depfile;
  std::string data_root = ".";
  std::string database = "master";
  std::string cpu;
  std::vector<std::string> code;
  std::vector<std::string> include_folders;
  UserLibraries libraries;
  std::map<std::string, std::string> parameters;
  bool syntax_only = false;
  bool html = false;
  std::vector<std::string> reports;
  bool emit_llvm = false;
  bool sanitize = false;
  bool no_optimize = false;
  std::string object_name;  // Of `catalog`.
  bool lists_files = false;
  std::string inputs_list;                 // Where `build` tells the cache what the job depends on.
  std::vector<std::string> job_arguments;  // Of `run` and `submit`.
  std::string job_folder;                  // Of `status` and `cancel`.

  // The script and the flags as `build` takes them, less the parameters and the output.
  std::vector<std::string> build_arguments() const;
  // NAME=VALUE as flags, for `build` and for the job.
  std::vector<std::string> parameter_arguments() const;
};

std::string version();

// Parses the command line and calls `body`. Prints help, or an exception from either, and returns the exit status.
int with_options(int argc, char** argv, const std::function<int(const Options&)>& body);

}  // namespace usql

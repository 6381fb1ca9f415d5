// The compiled jobs that `usqlc run` keeps.
//
// Which headers a job was built from is known only after compiling it, so a look-up has two steps. The script, the
// flags and the compiler's build name a list of inputs; the present contents of those inputs then name the job. Files
// appear by rename and are never changed, so concurrent runs need no lock.
#pragma once

#include <filesystem>

#include "codegen/link/process.h"
#include "runtime/catalog/store.h"
#include "tools/usqlc/options.h"

namespace usql {

inline constexpr const char* kCompilerPath = "libexec/usqlc-compile";

// A list of inputs holds entries that each end in a NUL. One starts with its kind, and goes on with a name.
inline constexpr char kFileInput = 'f';       // A path, at which there need be no file.
inline constexpr char kParameterInput = 'p';  // A parameter whose value was compiled in.
inline constexpr char kObjectInput = 'o';     // A part of a name in the catalog. Three in a row make the name.

class JobCache {
 public:
  static constexpr uintmax_t kMostBytes = uintmax_t{512} << 20;
  static constexpr size_t kMostFiles = 1000;

  explicit JobCache(const Options& options);

  // An open descriptor, which stays good if the job is evicted; or -1.
  int open_job() const;
  // Where to build a job so that `keep` can take it.
  std::string neighbour() const { return folder_ / key_; }
  // Does nothing if there is no cache, or if an input changed while the job was being built.
  void keep(TemporaryFile& job, TemporaryFile& inputs_list) const;

 private:
  std::string job_path(std::string_view inputs) const;
  void evict() const;
  catalog::Catalog& catalog() const;

  const Options& options_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::filesystem::path folder_;
  bool is_usable_ = false;
  std::string key_;
  mutable std::optional<catalog::Snapshot> snapshot_;
  mutable std::unique_ptr<catalog::Catalog> catalog_;
};

}  // namespace usql

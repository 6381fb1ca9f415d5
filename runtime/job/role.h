// What a process is to a job that runs on a cluster. A job on one host has no role.
#pragma once

#include <functional>
#include <string>

#include "runtime/job/wire.h"

namespace usql::rt {

class Job;
struct Seam;

class Role {
 public:
  enum class Kind : uint8_t { kSubmitter, kTask, kCommitter };

  explicit Role(Kind kind) : kind_(kind) {}
  virtual ~Role() = default;

  Kind kind() const { return kind_; }

  // Calls Job::start, and then does this process's part.
  virtual void run(Job& job) = 0;

  // While the job starts, only the submitter calls `find`, and every other process gets what that gave.
  template <class Find>
  auto settle(const Find& find) {
    decltype(find()) value;
    const auto encoded = [&] { return Wire::encode(value = find()); };
    Wire::decode(settle_bytes(encoded), value);
    return value;
  }

  // Where a task keeps a file for other tasks.
  virtual std::string kept_path(const std::string& name) const = 0;

  // Where a task's part of a file starts, or ends, before this morsel. A start may be unknown, and is then guessed.
  virtual Seam& seam(uint64_t file, uint64_t morsel, bool is_start) = 0;

 private:
  virtual std::string settle_bytes(const std::function<std::string()>& find) = 0;

  Kind kind_;
};

// The state of a sequential read between two morsels.
struct Seam {
  uint64_t next_row = 0;
  uint64_t lines_to_skip = 0;
  int64_t depth = 0;  // Of the arrays around `next_row`, in JSON.
  bool has_failed = false;
  bool is_known = false;

  bool operator==(const Seam&) const = default;
};

}  // namespace usql::rt

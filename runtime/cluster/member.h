// What the submitter and the tasks have in common: each starts the job, and all must see the same world as they do.
#pragma once

#include <map>

#include "runtime/cluster/folder.h"
#include "runtime/cluster/schedule.h"

namespace usql::rt::cluster {

struct Submission {
  std::string current_folder;
  Words command;
  // What the submitter found while the job started, in order: lists of files, the catalog, the sizes of the sources.
  Words findings;
  // Likewise, its readings of the clock and its random numbers.
  std::vector<uint64_t> chances;

  void pass(Wire& wire) { wire(current_folder, command, findings, chances); }
};

class Member : public Role {
 public:
  Member(Kind kind, Submission& submission) : Role(kind), submission_(submission) {}

 protected:
  // A job whose code-behind has global state has no stages: the committer runs all of it.
  Schedule start(Job& job);

 private:
  std::string settle_bytes(const std::function<std::string()>& find) override;
  static uint64_t settle_chance(uint64_t fresh) noexcept;

  Submission& submission_;
  bool is_starting_ = false;
  size_t findings_used_ = 0;
  size_t chances_used_ = 0;
};

}  // namespace usql::rt::cluster

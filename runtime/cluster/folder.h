// A submitted job's folder, which is all that its processes share.
//
// `work` holds the executable, the submission, and each task's log, rows and report. It goes when the job ends, which
// leaves the few small files that say how it ended.
#pragma once

#include <optional>

#include "runtime/cluster/slurm.h"
#include "runtime/io/file.h"
#include "runtime/job/wire.h"

namespace usql::rt::cluster {

// What it takes to follow a job and to clean up after it, even for another version of usqlc. Paths are absolute.
struct Ticket {
  std::string script_name;
  std::string data_root;
  std::string hold;  // The file that keeps the tables' files, if any.
  // The tasks of each stage. The last stage is the commit.
  std::vector<uint32_t> widths;

  void pass(Wire& wire) { wire(script_name, data_root, hold, widths); }
};

class JobFolder {
 public:
  static std::string name_for(const std::string& id) { return concat(kHiddenPrefix, "job-", id); }
  static JobFolder create(const std::string& path, Ticket ticket);
  // Throws unless `path` is such a folder.
  explicit JobFolder(std::string path);

  const Ticket& ticket() const { return ticket_; }
  uint32_t last_stage() const { return static_cast<uint32_t>(ticket_.widths.size() - 1); }
  std::string file(std::string_view name) const { return join_path(path_, name); }
  std::string work_file(std::string_view name) const { return concat(path_, "/work/", name); }
  std::string task_file(std::string_view kind, uint32_t stage, uint32_t task) const {
    return work_file(concat(kind, '-', stage, '-', task));
  }
  // This file is there once the stage has been checked.
  std::string confirmation(uint32_t stage) const { return work_file(concat("confirmed-", stage)); }
  // The batch script and its arguments.
  Words script_for(uint32_t stage) const { return {work_file("task.sh"), path_, std::to_string(stage)}; }

  void add_array(const std::string& id) const;
  Words arrays() const;

  // This file is one of the job's outputs, so it is there exactly if they are.
  std::string commit_mark() const { return file("committed"); }
  // First finishes or undoes what a killed committer left.
  bool has_committed() const;

  bool has_ended() const { return exists(file("outcome")); }
  // Only the first call counts. `failure` is the message, unless the job has committed.
  void end(const std::string& failure) const;
  // Ends a job of which Slurm has nothing left. Returns whether it has ended.
  bool end_if_lost() const;
  // Cancels the tasks, waits for them to stop, and ends the job.
  void stop(const std::string& failure) const;
  // Prints the messages of a job that has ended, and returns its exit status.
  int print_outcome() const;
  void remove() const;

  static bool exists(const std::string& path);

 private:
  std::string path_;
  Ticket ticket_;
};

std::string unique_name();
std::optional<std::string> read_if_there(const std::string& path);
// The file appears whole. Unless `replaces`, one that is there already stays.
void publish_file(const std::string& path, std::string_view bytes, bool replaces = true);
// Waits for the lock, which lasts as long as the result.
File lock_file(const std::string& path);

// `usqlc status` and `usqlc cancel`. They return the exit status.
int print_status(const std::string& path);
int cancel(const std::string& path);

}  // namespace usql::rt::cluster

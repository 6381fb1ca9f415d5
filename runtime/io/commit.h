// All of a job's outputs appear, or none does.
//
// An output is written to a hidden file in the nearest folder that exists on the way to its target. A journal under
// the data root, locked while its job lives, lists the folders that hold such files. To publish, the job syncs the
// files, appends the renames and an end mark to the journal, and syncs that: this is the commit point. Then it
// renames. A job that finds an unlocked journal finishes the renames if the mark is there, and else removes the files.
//
// Objects in stores are sent first, unseen, and published one by one just before the commit point of the files.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "runtime/io/file.h"

namespace usql::rt {

struct JobOptions;
class Store;
class Upload;
class Uploads;

class Commit {
 public:
  explicit Commit(std::string data_root);
  // Removes what was staged and not published.
  ~Commit();

  // Settles what killed jobs left.
  void recover();

  // Makes an empty hidden file that is to become `target`, and returns its path. Any thread may call this.
  std::string stage(const std::string& target);
  // Likewise for an object, which messages call `target`.
  Upload& stage(Store& store, std::string key, std::string target, const JobOptions& options);
  // Renames in the order of the targets' paths.
  void publish();

  // For a job that is about to be ended by a signal: removes what was staged, and blocks any later call for ever.
  // Returns false, and does nothing, if the job has committed.
  bool abandon();

 private:
  void open_journal(const std::string& fallback_home);
  void record(char kind, const std::string& path);
  void make_folders(const std::string& folder);
  void sync_staged() const;
  void discard() noexcept;

  std::mutex mutex_;
  std::string home_;  // The folder that holds the journals' folder.
  std::string id_;
  File journal_;
  std::set<std::string> folders_;
  std::map<std::string, std::string> staged_;  // By target.
  // The staged files that the umask would not let their owner write, and the modes that they are to have.
  std::vector<std::pair<std::string, mode_t>> read_only_;
  std::unique_ptr<Uploads> uploads_;
  bool is_committed_ = false;
};

}  // namespace usql::rt

// A job's use of the catalog.
//
// The job takes its steps on a private copy of one snapshot, before any data moves. To commit, it takes them again on
// the latest catalog, and adds the files that it wrote.
#pragma once

#include <deque>

#include "runtime/catalog/store.h"
#include "runtime/io/destination.h"
#include "runtime/job/job.h"

namespace usql::catalog {

class Session final : public rt::Transaction {
 public:
  explicit Session(rt::Job& job);
  static Session& of(rt::Job& job);

  int64_t take(Step step, Label label, uint32_t site);
  // What a listing step gave.
  const std::vector<TableFile>& files(int64_t handle) const { return files_.at(handle); }
  const Rows& rows(int64_t handle) const { return rows_.at(handle); }

  // Any thread may call these.
  std::unique_ptr<rt::Destination> create_file(const std::string& name, std::string header);
  void add_file(TableFile file, uint32_t site);
  void retire_file(int64_t id, uint32_t site);
  // A line for the end of a job that succeeds.
  void add_remark(std::string line);

  // The files that UPDATE and its kin retire are all known once each statement that was begun has ended.
  void begin_retiring(int64_t statement) { retiring_.insert(statement); }
  void end_retiring(int64_t statement) { retiring_.erase(statement); }
  bool may_retire(int64_t statement, int64_t file) const {
    return retiring_.contains(statement) || retired_.contains(file);
  }

  void publish() override;
  std::string hold(const std::string& name) override;
  std::string changes() override;
  void adopt(std::string_view changes) override;

 private:
  struct TaskChanges;
  struct Change {
    Step step;
    Label label;
    int64_t result;
    uint32_t site;
  };

  void replay(Catalog& latest);

  rt::Job& job_;
  Snapshot snapshot_;
  std::unique_ptr<Catalog> catalog_;
  std::vector<Change> changes_;
  std::deque<std::vector<TableFile>> files_;
  std::deque<Rows> rows_;
  std::set<int64_t> retiring_;
  std::mutex mutex_;
  std::vector<std::pair<TableFile, uint32_t>> added_;
  std::map<int64_t, uint32_t> retired_;
  std::vector<std::string> remarks_;
};

}  // namespace usql::catalog

// The catalog on disk.
//
// Its SQLite file is never changed in place: a commit writes the next generation and renames it, with the job's other
// files. So an open file is a snapshot, and the catalog needs no journal of its own. Byte locks on a second file let
// one job commit at a time, and keep replaced table files for as long as an earlier snapshot is open.
#pragma once

#include <functional>

#include "runtime/catalog/catalog.h"
#include "runtime/io/commit.h"

namespace usql::rt {
class Role;
}

namespace usql::catalog {

// Where a table's file lies.
std::string data_path(const std::string& data_root, const std::string& file_name);

class Snapshot {
 public:
  // First finishes any commit that a killed job left. Creates nothing. On a cluster, it is the submitter's.
  explicit Snapshot(const std::string& data_root, rt::Role* role = nullptr);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot();

  // The caller's own, which must not outlast the snapshot.
  std::unique_ptr<Catalog> open() const;
  // Its tables' files will not be read any more.
  void release() { lock_ = {}; }

 private:
  void map(const std::string& data_root);

  std::string path_;
  std::string copy_;
  rt::File lock_;
  std::string_view image_;
};

// Keeps a generation's table files with no process, until the file that this returns is removed, or is not touched for
// two weeks. Returns nothing where the catalog cannot be written.
std::string hold_generation(const std::string& data_root, int64_t generation, const std::string& name);

// Publishes `commit` together with what `change` makes of the latest catalog.
void commit_change(const std::string& data_root, rt::Commit& commit, const std::function<void(Catalog&)>& change);

}  // namespace usql::catalog

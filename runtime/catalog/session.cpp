#include "runtime/catalog/session.h"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/abi/catalog.h"
#include "runtime/catalog/system_views.h"

namespace usql {
namespace catalog {

namespace {

// Moves no bytes if both are on one file system. `from` stays, as the commit may have to be tried again.
void link_or_copy(const std::string& from, const std::string& to) {
  unlink(to.c_str());
  if (link(from.c_str(), to.c_str()) == 0) return;
  const rt::File source = rt::File::open(from, O_RDONLY);
  const rt::File copy = rt::File::open(to, O_WRONLY | O_CREAT | O_EXCL);
  std::string bytes(size_t{1} << 20, '\0');
  for (uint64_t done = 0; const size_t size = source.read_at(done, bytes.data(), bytes.size()); done += size)
    copy.write({bytes.data(), size});
}

}  // namespace

struct Session::TaskChanges {
  struct Added {
    TableFile file;
    uint32_t site;

    void pass(rt::Wire& wire) { wire(file.partition, file.name, file.size, file.row_count, site); }
  };

  std::vector<Added> added;
  std::vector<std::pair<int64_t, uint32_t>> retired;
  std::vector<std::string> remarks;

  void pass(rt::Wire& wire) { wire(added, retired, remarks); }
};

Session::Session(rt::Job& job)
    : job_(job), snapshot_(job.options().data_root, job.role()), catalog_(snapshot_.open()) {}

Session& Session::of(rt::Job& job) {
  if (job.transaction() == nullptr) job.add<Session>(job);
  return static_cast<Session&>(*job.transaction());
}

int64_t Session::take(Step step, Label label, uint32_t site) {
  if (step.action == Action::kListFiles) {
    files_.push_back(catalog_->files_of(catalog_->require(step.name, kTable)));
    return std::ssize(files_) - 1;
  }
  if (step.action > Action::kListFiles) {
    // The views leave out what the script itself has done.
    rows_.push_back(
        step.action == Action::kListPartitions
            ? catalog_->partitions_of(catalog_->require(step.name, kTable))
            : snapshot_.open()->database().query(find_system_view(step.text)->sql.c_str(), {step.name.database}));
    return std::ssize(rows_) - 1;
  }
  const int64_t result = catalog_->apply(step, label);
  if (step.changes_anything()) changes_.push_back({std::move(step), std::move(label), result, site});
  return result;
}

std::unique_ptr<rt::Destination> Session::create_file(const std::string& name, std::string header) {
  if (job_.has_role(rt::Role::Kind::kTask))
    return open_unstaged_file(job_, job_.role()->kept_path(name), std::move(header));
  return open_single_file(job_, data_path(job_.options().data_root, name), {}, std::move(header));
}

void Session::add_file(TableFile file, uint32_t site) {
  const std::lock_guard lock(mutex_);
  added_.emplace_back(std::move(file), site);
}

void Session::retire_file(int64_t id, uint32_t site) {
  const std::lock_guard lock(mutex_);
  retired_.emplace(id, site);
}

void Session::add_remark(std::string line) {
  const std::lock_guard lock(mutex_);
  remarks_.push_back(std::move(line));
}

void Session::replay(Catalog& latest) {
  uint32_t& place = job_.worker(0).site;
  latest.refuse_conflicts_since(catalog_->generation());
  for (const auto& [step, label, result, site] : changes_) {
    place = site;
    if (latest.apply(step, label) != result && step.action == Action::kCreateToFill) refuse_conflict(step.name);
  }
  for (const auto& [id, site] : retired_) {
    place = site;
    latest.retire_file(id, *catalog_);
  }
  for (const auto& [file, site] : added_) {
    place = site;
    latest.add_file(file, *catalog_);
  }
  place = 0;
}

std::string Session::hold(const std::string& name) {
  return hold_generation(job_.options().data_root, snapshot_.open()->generation(), name);
}

std::string Session::changes() {
  TaskChanges own{.retired = {retired_.begin(), retired_.end()}, .remarks = remarks_};
  for (const auto& [file, site] : added_) own.added.push_back({file, site});
  return rt::Wire::encode(own);
}

void Session::adopt(std::string_view changes) {
  TaskChanges other;
  rt::Wire::decode(changes, other);
  for (const auto& [file, site] : other.added) {
    link_or_copy(job_.role()->kept_path(file.name),
                 job_.commit().stage(data_path(job_.options().data_root, file.name)));
    add_file(file, site);
  }
  retired_.insert(other.retired.begin(), other.retired.end());
  remarks_.append_range(other.remarks);
}

void Session::publish() {
  snapshot_.release();
  if (catalog_->is_changed() || !added_.empty() || !retired_.empty()) {
    commit_change(job_.options().data_root, job_.commit(), [this](Catalog& latest) { replay(latest); });
  } else {
    job_.commit().publish();
  }
  for (const std::string& line : remarks_) rt::print_message(line);
}

}  // namespace catalog

int64_t rt::usql_catalog_step(Job* job, const char* step, uint64_t size, const String* label, uint64_t label_size) {
  catalog::Label cells;
  for (const String cell : std::span(label, label_size))
    cells.push_back(cell.is_null() ? catalog::Cell() : std::string(cell.view()));
  return catalog::Session::of(*job).take(catalog::Step::decode({step, size}), std::move(cells), job->worker(0).site);
}

}  // namespace usql

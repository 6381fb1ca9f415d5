// The journal is a list of entries, each a letter, a path and a NUL. Paths under the journal's home are relative to
// it, so a data root can be moved or mounted elsewhere between a crash and the next job.
#include "runtime/io/commit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <optional>

#include "runtime/io/store.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

constexpr char kStagingFolder = 'S';
constexpr char kMadeFolder = 'M';
constexpr char kRenameFrom = 'F';
constexpr char kRenameTo = 'T';
constexpr char kEndMark = 'E';
// Past this many files, one sync of the file system is quicker than one for each.
constexpr size_t kMostSeparateSyncs = 64;

std::string journal_folder(const std::string& home) { return join_path(home, concat(kHiddenPrefix, "journals")); }
std::string staged_prefix(std::string_view id) { return concat(kHiddenPrefix, id, '-'); }
std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string entry(char kind, const std::string& home, const std::string& path) {
  const std::string inside = join_path(home, "");
  if (path == home) return concat(kind, '.', '\0');
  if (path.starts_with(inside) && path[inside.size()] != '/') return concat(kind, path.substr(inside.size()), '\0');
  if (path.starts_with('/')) return concat(kind, path, '\0');
  const std::unique_ptr<char, void (*)(void*)> current(getcwd(nullptr, 0), std::free);
  if (current == nullptr) fail_on_file(path, "resolve");
  return concat(kind, join_path(current.get(), path), '\0');
}

// Held while renaming, so that a job which starts meanwhile waits and then sees all of the outputs.
File lock_journals(const std::string& home) {
  File folder = File::try_open(journal_folder(home), O_RDONLY | O_DIRECTORY);
  if (folder.is_open()) folder.lock(LOCK_EX);
  return folder;
}

void sync_folders(const std::set<std::string>& folders) {
  for (const std::string& path : folders) {
    const File folder = File::try_open(path, O_RDONLY | O_DIRECTORY);
    if (folder.is_open()) folder.sync();
  }
}

struct Journal {
  std::vector<std::string> staging_folders;
  std::vector<std::string> made_folders;
  std::vector<std::pair<std::string, std::string>> renames;
  bool is_committed = false;

  Journal(const std::string& home, std::string_view bytes) {
    for (size_t end = 0; (end = bytes.find('\0')) != std::string_view::npos && end != 0; bytes.remove_prefix(end + 1)) {
      const std::string_view written = bytes.substr(1, end - 1);
      const std::string path = written.starts_with('/') ? std::string(written) : join_path(home, written);
      if (bytes[0] == kStagingFolder) staging_folders.push_back(path);
      if (bytes[0] == kMadeFolder) made_folders.push_back(path);
      if (bytes[0] == kRenameFrom) renames.emplace_back(path, "");
      if (bytes[0] == kRenameTo && !renames.empty()) renames.back().second = path;
      if (bytes[0] == kEndMark) is_committed = true;
    }
  }

  // Whatever a journal says, only its own staged files are touched, and each only moves downward from its folder.
  void roll_forward(const std::string& prefix) const {
    std::set<std::string> changed;
    for (const auto& [from, to] : renames) {
      const std::string inside = join_path(parent_of(from), "");
      if (!name_of(from).starts_with(prefix) || !to.starts_with(inside)) continue;
      if (concat('/', to.substr(inside.size())).contains("/../")) continue;
      const bool was_renamed = access(from.c_str(), F_OK) != 0 && errno == ENOENT;
      if (!was_renamed && std::rename(from.c_str(), to.c_str()) != 0) {
        fail_on_file(to, "finish a commit (the next job on this data root will try again)");
      }
      changed.insert(parent_of(to));
    }
    sync_folders(changed);
  }

  void roll_back(const std::string& prefix) const {
    for (const std::string& folder : staging_folders) {
      for (const std::string& name : list_folder(folder)) {
        if (name.starts_with(prefix)) unlink(join_path(folder, name).c_str());
      }
    }
    for (auto folder = made_folders.rbegin(); folder != made_folders.rend(); ++folder) rmdir(folder->c_str());
  }
};

void remove_journal(const std::string& home, const File& file) {
  unlink(file.path().c_str());
  rmdir(journal_folder(home).c_str());
}

void settle(const std::string& home, const File& file) {
  const Journal journal(home, file.read_all());
  const std::string prefix = staged_prefix(name_of(file.path()));
  journal.is_committed ? journal.roll_forward(prefix) : journal.roll_back(prefix);
  remove_journal(home, file);
}

// Where locks are not supported, every journal looks alive, and none is settled.
void settle_orphans(const std::string& home) {
  const File folder = lock_journals(home);
  if (!folder.is_open()) return;
  const bool is_locked = folder.lock(LOCK_EX);
  for (const std::string& name : list_folder(folder.path())) {
    const File file = File::try_open(join_path(folder.path(), name), O_RDWR | O_NOFOLLOW);
    if (!file.is_open()) continue;
    // A job holds the folder's lock from its commit point on, so this one is dying, even if it still locks its journal.
    const bool is_orphan = file.lock(LOCK_EX | LOCK_NB) || (is_locked && Journal(home, file.read_all()).is_committed);
    if (is_orphan && file.status().st_nlink != 0) settle(home, file);
  }
  rmdir(folder.path().c_str());
}

// Other jobs remove the folder when it is empty, and a journal that is not locked yet; both mean trying again.
File create_journal(const std::string& home, const std::string& id) {
  const std::string folder = journal_folder(home);
  while (true) {
    if (!make_folder(folder) && errno != EEXIST) return {};
    File file = File::try_open(join_path(folder, id), O_RDWR | O_CREAT | O_EXCL | O_APPEND);
    if (!file.is_open()) {
      struct stat link{};
      if (errno != ENOENT || (lstat(folder.c_str(), &link) == 0 && !S_ISDIR(link.st_mode))) return file;
      continue;
    }
    file.lock(LOCK_EX);
    if (file.status().st_nlink != 0) return file;
  }
}

// Returns the permissions of the file that `target` would replace.
std::optional<mode_t> check_target(const std::string& target) {
  struct stat status{};
  if (stat(target.c_str(), &status) != 0) {
    if (errno != ENOENT) fail_on_file(target, "write");
    return std::nullopt;
  }
  if (!S_ISREG(status.st_mode)) {
    throw JobError(concat(printable(target), ": error: cannot write: it is ",
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"));
  }
  return status.st_mode & 0777;
}

}  // namespace

Commit::Commit(std::string data_root) : home_(std::move(data_root)) {}

Commit::~Commit() { discard(); }

void Commit::recover() {
  const std::lock_guard guard(mutex_);
  settle_orphans(home_);
}

void Commit::open_journal(const std::string& fallback_home) {
  id_ = concat(getpid(), '-', std::chrono::system_clock::now().time_since_epoch().count());
  journal_ = create_journal(home_, id_);
  if (journal_.is_open()) return;
  // The data root may be read-only, with the outputs under a mount.
  home_ = fallback_home;
  settle_orphans(home_);
  journal_ = create_journal(home_, id_);
  if (!journal_.is_open()) fail_on_file(home_, "write in this folder");
}

void Commit::record(char kind, const std::string& path) { journal_.write(entry(kind, home_, path)); }

std::string Commit::stage(const std::string& target) {
  const std::lock_guard guard(mutex_);
  if (staged_.contains(target)) fail("two outputs are written to '", target, "'");
  const std::optional<mode_t> permissions = check_target(target);
  std::string folder = parent_of(target);
  while (!is_folder(folder) && folder != "." && folder != "/") folder = parent_of(folder);
  if (!journal_.is_open()) open_journal(folder);
  if (folders_.insert(folder).second) record(kStagingFolder, folder);

  const std::string path = join_path(folder, concat(staged_prefix(id_), staged_.size()));
  const bool is_own = concat('/', target).contains(concat('/', kHiddenPrefix));
  const File file = is_own ? File::try_open(path, O_WRONLY | O_CREAT | O_EXCL) : File::try_create_output(path);
  if (!file.is_open()) fail_on_file(target, "write");
  // A private file stays private; its owner must be able to write the staged one.
  const mode_t mode = permissions ? *permissions : file.status().st_mode;
  if (permissions || (mode & S_IWUSR) == 0) fchmod(file.descriptor(), mode | S_IWUSR);
  if (!permissions && (mode & S_IWUSR) == 0) read_only_.emplace_back(path, mode);
  return staged_[target] = path;
}

Upload& Commit::stage(Store& store, std::string key, std::string target, const JobOptions& options) {
  std::unique_lock guard(mutex_);
  if (uploads_ == nullptr) uploads_ = usql_network()->begin_uploads(options);
  // A signal must not wait for the network.
  guard.unlock();
  return uploads_->add(store, std::move(key), std::move(target));
}

void Commit::make_folders(const std::string& folder) {
  if (is_folder(folder)) return;
  make_folders(parent_of(folder));
  record(kMadeFolder, folder);
  if (!make_folder(folder) && !is_folder(folder)) fail_on_file(folder, "make this folder");
  folders_.insert(parent_of(folder));
}

void Commit::sync_staged() const {
  std::set<dev_t> synced;
  for (const auto& [target, path] : staged_) {
    File file = File::open(path, O_WRONLY);
    file.show_as(target);
    if (staged_.size() <= kMostSeparateSyncs) {
      file.sync();
    } else if (synced.insert(file.status().st_dev).second && syncfs(file.descriptor()) != 0) {
      fail_on_file(target, "write");
    }
  }
}

void Commit::publish() {
  // Syncing can take long, and a signal may still stop the job meanwhile.
  sync_staged();
  if (uploads_ != nullptr) uploads_->prepare();
  const std::lock_guard guard(mutex_);
  for (const auto& [target, path] : staged_) make_folders(parent_of(target));
  for (const auto& [path, mode] : read_only_) chmod(path.c_str(), mode);
  std::string renames;
  for (const auto& [target, path] : staged_) {
    check_target(target);
    renames += entry(kRenameFrom, home_, path) + entry(kRenameTo, home_, target);
  }
  if (uploads_ != nullptr) uploads_->publish();
  if (staged_.empty()) {
    is_committed_ = true;
    return;
  }

  const File journals = lock_journals(home_);
  if (staged_.size() == 1) {
    // One rename is its own commit point.
    const auto& [target, path] = *staged_.begin();
    if (std::rename(path.c_str(), target.c_str()) != 0) fail_on_file(target, "write");
    is_committed_ = true;
    remove_journal(home_, journal_);
    folders_.insert(parent_of(target));
    return sync_folders(folders_);
  }
  folders_.insert({home_, journal_folder(home_)});
  sync_folders(folders_);
  journal_.write(renames);
  record(kEndMark, home_);
  is_committed_ = true;
  journal_.sync();
  settle(home_, journal_);
}

void Commit::discard() noexcept {
  if (uploads_ != nullptr) uploads_->discard();
  if (is_committed_ || !journal_.is_open()) return;
  try {
    settle(home_, journal_);
  } catch (const std::exception& error) {
    // The journal stays, so the next job tries again.
    print_message(error.what());
  }
}

bool Commit::abandon() {
  std::unique_lock guard(mutex_);
  if (is_committed_) return false;
  discard();
  guard.release();
  return true;
}

}  // namespace usql::rt

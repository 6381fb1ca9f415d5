// Byte 0 of the lock file is the committer's. A snapshot of generation G shares the bytes from 1 + G onward.
#include "runtime/catalog/store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ctime>

#include "runtime/job/errors.h"
#include "runtime/job/role.h"

namespace usql::catalog {
namespace {

using rt::File;

std::string folder_of(const std::string& data_root) {
  return rt::join_path(data_root, rt::concat(rt::kHiddenPrefix, "catalog"));
}
std::string holds_path(const std::string& data_root) { return folder_of(data_root) + "/holds"; }
std::string lock_path(const std::string& data_root) { return folder_of(data_root) + "/lock"; }
// A commit renames in the order of the paths, and this follows "data/": no snapshot names a file that is not there.
std::string metadata_path(const std::string& data_root) { return folder_of(data_root) + "/metadata.db"; }

// A length of 0 has no end.
bool lock_bytes(const File& file, int16_t type, int64_t start, int64_t length) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  while (fcntl(file.descriptor(), F_OFD_SETLKW, &range) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

bool is_open_before(const File& lock, int64_t generation) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = generation};
  return fcntl(lock.descriptor(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

// Removes the holds that have run out. A hold is named for its generation.
int64_t oldest_held(const std::string& data_root) {
  constexpr time_t kLease = time_t{14} * 24 * 60 * 60;
  int64_t oldest = INT64_MAX;
  for (const std::string& name : rt::list_folder(holds_path(data_root))) {
    const std::string path = rt::join_path(holds_path(data_root), name);
    struct stat status{};
    if (stat(path.c_str(), &status) == 0 && status.st_mtime + kLease < std::time(nullptr)) {
      unlink(path.c_str());
    } else {
      oldest = std::min<int64_t>(oldest, std::strtoll(name.c_str(), nullptr, 10));
    }
  }
  return oldest;
}

// Of the files that generations up to `last` have retired, deletes those that no snapshot holds.
void sweep(const std::string& data_root, const File& lock, Catalog& catalog, int64_t last) {
  int64_t checked = -1;
  int64_t held = 0;
  for (const auto& [name, generation] : catalog.retired_files()) {
    if (generation > last || is_open_before(lock, generation)) continue;
    // A submitter leaves its hold before it gives up its lock, so they are looked at in the other order.
    if (std::exchange(checked, generation) != generation) held = oldest_held(data_root);
    if (held < generation) continue;
    if (unlink(data_path(data_root, name).c_str()) == 0 || errno == ENOENT) catalog.forget_retired_file(name);
  }
}

}  // namespace

std::string data_path(const std::string& data_root, const std::string& file_name) {
  if (file_name.contains('/'))
    throw rt::JobError(rt::printable(metadata_path(data_root)) +
                       ": error: the catalog is damaged: it names a file outside its folder");
  return folder_of(data_root) + "/data/" + file_name;
}

std::string hold_generation(const std::string& data_root, int64_t generation, const std::string& name) {
  const std::string path = rt::concat(holds_path(data_root), '/', generation, '-', name);
  rt::make_folder(holds_path(data_root));
  return File::try_open(path, O_WRONLY | O_CREAT).is_open() ? path : "";
}

Snapshot::Snapshot(const std::string& data_root, rt::Role* role) : path_(metadata_path(data_root)) {
  if (role == nullptr) {
    map(data_root);
    return;
  }
  copy_ = role->settle([&] {
    map(data_root);
    return std::string(image_);
  });
}

void Snapshot::map(const std::string& data_root) {
  rt::Commit(data_root).recover();
  if (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return;
  // Until the generation is known, all are held.
  lock_ = File::try_open(lock_path(data_root), O_RDONLY | O_CREAT);
  if (lock_.is_open()) lock_bytes(lock_, F_RDLCK, 1, 0);
  const File file = File::open(path_, O_RDONLY);
  const auto size = static_cast<size_t>(file.status().st_size);
  if (size == 0) throw rt::JobError(rt::printable(path_) + ": error: the catalog is damaged: its file is empty");
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (bytes == MAP_FAILED) rt::fail_on_file(path_, "read");
  image_ = {static_cast<const char*>(bytes), size};
}

Snapshot::~Snapshot() {
  if (!image_.empty()) munmap(const_cast<char*>(image_.data()), image_.size());
}

std::unique_ptr<Catalog> Snapshot::open() const {
  auto catalog = std::make_unique<Catalog>(path_, copy_.empty() ? image_ : copy_);
  if (lock_.is_open() && catalog->generation() > 0) lock_bytes(lock_, F_UNLCK, 1, catalog->generation());
  return catalog;
}

void commit_change(const std::string& data_root, rt::Commit& commit, const std::function<void(Catalog&)>& change) {
  if (!rt::make_folder(folder_of(data_root)) && errno != EEXIST)
    rt::fail_on_file(folder_of(data_root), "make this folder");
  const File lock = File::open(lock_path(data_root), O_RDWR | O_CREAT);
  if (!lock_bytes(lock, F_WRLCK, 0, 1)) rt::fail_on_file(lock.path(), "lock");
  Snapshot latest(data_root);
  const std::unique_ptr<Catalog> catalog = latest.open();
  latest.release();
  change(*catalog);
  sweep(data_root, lock, *catalog, catalog->generation());
  File staged = File::open(commit.stage(metadata_path(data_root)), O_WRONLY);
  staged.show_as(metadata_path(data_root));
  staged.write(catalog->finish());
  commit.publish();
  sweep(data_root, lock, *catalog, catalog->generation() + 1);
}

}  // namespace usql::catalog

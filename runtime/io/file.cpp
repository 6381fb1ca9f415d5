// POSIX file calls, with interruptions retried and failures thrown.
#include "runtime/io/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

void grant(const std::string& path, mode_t rights) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && (status.st_mode & rights) != rights)
    chmod(path.c_str(), status.st_mode | rights);
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (is_open()) close(descriptor_);
}

File File::try_open(const std::string& path, int flags, mode_t mode) {
  const bool is_new = (flags & O_CREAT) != 0 && ((flags & O_EXCL) != 0 || access(path.c_str(), F_OK) != 0);
  File file(-1, path);
  file.descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (is_new && file.is_open()) grant(path, S_IRUSR | S_IWUSR);
  return file;
}

File File::try_create_output(const std::string& path) {
  File file(-1, path);
  file.descriptor_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return file;
}

File File::open(const std::string& path, int flags) {
  File file = try_open(path, flags);
  if (!file.is_open()) fail_on_file(path, "open");
  return file;
}

struct stat File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_on_file(path_, "examine");
  return status;
}

size_t File::read_at(uint64_t offset, char* to, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, to + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_on_file(path_, "read");
    if (count > 0) done += static_cast<size_t>(count);
  }
  return done;
}

void File::read_exactly(uint64_t offset, char* to, size_t size) const {
  if (read_at(offset, to, size) != size) fail("a temporary file was cut short: '", printable(path_), "'");
}

std::string File::read_all() const {
  std::string bytes;
  char block[4096];
  while (const size_t count = read_at(bytes.size(), block, sizeof block)) bytes.append(block, count);
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_on_file(path_, "write");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

bool File::is_volatile() const {
  struct statfs system{};
  return fstatfs(descriptor_, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

bool File::try_write_at(uint64_t offset, std::span<const std::string_view> pieces) const {
  std::vector<iovec> parts;
  for (const std::string_view piece : pieces) parts.push_back({const_cast<char*>(piece.data()), piece.size()});
  for (std::span<iovec> rest = parts; !rest.empty();) {
    const int count = static_cast<int>(std::min<size_t>(rest.size(), UIO_MAXIOV));
    const ssize_t result = pwritev(descriptor_, rest.data(), count, static_cast<off_t>(offset));
    if (result < 0 && errno != EINTR) return false;
    size_t written = result < 0 ? 0 : static_cast<size_t>(result);
    offset += written;
    for (; !rest.empty() && written >= rest.front().iov_len; rest = rest.subspan(1)) written -= rest.front().iov_len;
    if (written != 0)
      rest.front() = {static_cast<char*>(rest.front().iov_base) + written, rest.front().iov_len - written};
  }
  return true;
}

bool File::lock(int how) const {
  while (flock(descriptor_, how) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

void File::sync() const {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (!is_volatile() && fsync(descriptor_) != 0 && errno != EINVAL) fail_on_file(path_, "write");
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  if (resolved == nullptr) fail_on_file(path, "resolve");
  return resolved.get();
}

bool make_folder(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) != 0) return false;
  grant(path, S_IRWXU);
  return true;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> Listing::next(size_t most) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_started_, true)) {
    folder_.reset(opendir(path_.c_str()));
    if (folder_ == nullptr && errno != ENOENT && errno != ENOTDIR) fail_on_file(path_, "list");
  }
  std::vector<std::string> names;
  while (folder_ != nullptr && names.size() < most) {
    errno = 0;
    const dirent* entry = readdir(folder_.get());
    if (entry == nullptr && errno != 0) fail_on_file(path_, "list");
    if (entry == nullptr) {
      folder_.reset();
    } else if (const std::string_view name = entry->d_name; name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  return names;
}

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder == ".") return std::string(name);
  return concat(folder, folder.ends_with('/') ? "" : "/", name);
}

std::string parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

}  // namespace usql::rt

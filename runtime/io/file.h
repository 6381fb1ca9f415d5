// An open file that knows its path, so that every failure names it, and the few folder calls that a job needs.
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace usql::rt {

// Whatever a job keeps beside users' files starts with this, and no file set matches it.
inline constexpr std::string_view kHiddenPrefix = ".usql-";

class File {
 public:
  File() = default;
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  // Where this fails, the file is not open and `errno` says why. The owner may read and write a file that this makes,
  // whatever the umask.
  static File try_open(const std::string& path, int flags, mode_t mode = 0666);
  // A new file to write for the user, with just the permissions that the umask leaves.
  static File try_create_output(const std::string& path);
  static File open(const std::string& path, int flags);

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  // Messages then give this name instead.
  void show_as(std::string path) { path_ = std::move(path); }

  struct stat status() const;
  // Reads less than `size` only at the end of the file.
  size_t read_at(uint64_t offset, char* to, size_t size) const;
  // For a file of the job's own, whose size is known.
  void read_exactly(uint64_t offset, char* to, size_t size) const;
  std::string read_all() const;
  void write(std::string_view bytes) const;
  // Where these two fail, `errno` says why. The pieces go one after another; `how` is as for flock.
  bool try_write_at(uint64_t offset, std::span<const std::string_view> pieces) const;
  bool lock(int how) const;

  // Whether the file system lives in memory, where nothing outlasts a crash and syncing is pointless.
  bool is_volatile() const;
  void sync() const;

 private:
  int descriptor_ = -1;
  std::string path_;
};

// As mkdir, but the owner may use the folder whatever the umask. Where this fails, `errno` says why.
bool make_folder(const std::string& path, mode_t mode = 0777);
bool is_folder(const std::string& path);
// Absolute, and with no links. Throws unless the path exists.
std::string real_path(const std::string& path);

// The names in a folder; none if there is no such folder. Throws if it cannot be read.
class Listing {
 public:
  explicit Listing(std::string path) : path_(std::move(path)) {}

  // None at the end. Any thread may call this.
  std::vector<std::string> next(size_t most);

 private:
  std::string path_;
  std::mutex mutex_;
  bool has_started_ = false;
  std::unique_ptr<DIR, int (*)(DIR*)> folder_{nullptr, closedir};
};

inline std::vector<std::string> list_folder(const std::string& path) { return Listing(path).next(SIZE_MAX); }

std::string join_path(std::string_view folder, std::string_view name);
// "." for a bare name.
std::string parent_of(std::string_view path);

}  // namespace usql::rt

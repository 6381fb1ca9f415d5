// posix_spawn, exec and temporary files. Failures throw std::system_error.
#include "codegen/link/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace usql {
namespace {

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

std::vector<char*> argument_vector(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

}  // namespace

int run_program(const std::vector<std::string>& command, const std::string& error_file) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!error_file.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  }
  pid_t child = 0;
  const int error =
      posix_spawn(&child, command[0].c_str(), &actions, nullptr, argument_vector(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(error, "cannot run " + command[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail(errno, "cannot wait for " + command[0]);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void become_program(int descriptor, const std::vector<std::string>& command) {
  fexecve(descriptor, argument_vector(command).data(), environ);
  fail(errno, "cannot run " + command[0]);
}

std::optional<std::string> read_whole_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  std::string content;
  char buffer[1 << 16];
  ssize_t size = 0;
  while ((size = read(descriptor, buffer, sizeof buffer)) > 0) content.append(buffer, size);
  const int error = errno;
  close(descriptor);
  errno = error;
  return size == 0 ? std::optional(std::move(content)) : std::nullopt;
}

TemporaryFile::TemporaryFile(const std::string& neighbour) {
  const std::string stem = neighbour.substr(0, neighbour.rfind('/') + 1) + ".usqlc-" + std::to_string(getpid()) + "-";
  // Unlike mkstemp, this gives the permissions of an ordinary new file.
  for (int attempt = 0;; ++attempt) {
    path_ = stem + std::to_string(attempt);
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      struct stat status{};
      if (fstat(descriptor, &status) == 0) lent_ = (S_IRUSR | S_IWUSR) & ~status.st_mode;
      if (lent_ != 0) fchmod(descriptor, status.st_mode | lent_);
      close(descriptor);
      return;
    }
    if (errno != EEXIST) fail(errno, "cannot write " + neighbour);
  }
}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void TemporaryFile::write(std::string_view content) const {
  FILE* file = std::fopen(path_.c_str(), "wb");
  const bool is_written = file && std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if (!file || std::fclose(file) != 0 || !is_written) fail(errno, "cannot write " + path_);
}

void TemporaryFile::rename_to(const std::string& target) {
  struct stat old{};
  // Renaming over a device, such as /dev/null, would destroy it.
  if (stat(target.c_str(), &old) == 0 && !S_ISREG(old.st_mode))
    fail(EEXIST, "cannot replace " + target + ", which is no file");
  if (struct stat own{}; lent_ != 0 && stat(path_.c_str(), &own) == 0) chmod(path_.c_str(), own.st_mode & ~lent_);
  if (std::rename(path_.c_str(), target.c_str()) != 0) fail(errno, "cannot write " + target);
  path_.clear();
}

}  // namespace usql

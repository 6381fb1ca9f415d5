// Runs other programs, with no shell between, and handles the files that pass between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace usql {

// Waits for the program at the path `command[0]`. Returns its exit status, or 128 plus the signal that ended it.
// Its standard error goes to `error_file`, if that is given.
int run_program(const std::vector<std::string>& command, const std::string& error_file = "");

// Becomes the program that is open as `descriptor`.
[[noreturn]] void become_program(int descriptor, const std::vector<std::string>& command);

// Nothing if it cannot be read; errno then says why.
std::optional<std::string> read_whole_file(const std::string& path);

// A uniquely named empty file, which is deleted unless it is given its final name.
class TemporaryFile {
 public:
  // It is in the same folder as `neighbour`.
  explicit TemporaryFile(const std::string& neighbour);
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::string& path() const { return path_; }
  void write(std::string_view content) const;
  // Atomically replaces whatever is at `target`.
  void rename_to(const std::string& target);

 private:
  std::string path_;
  // The owner's rights to read and write that the umask takes away, which the file has until it is renamed.
  unsigned lent_ = 0;
};

}  // namespace usql

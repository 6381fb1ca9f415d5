// From a job's machine code to its executable, which is static unless the job reaches beyond the machine.
#pragma once

#include <string>
#include <vector>

namespace usql {

// What -L and -l gave.
struct UserLibraries {
  std::vector<std::string> folders;
  std::vector<std::string> names;
};

struct Reach {
  bool stores = false;
  bool databases = false;
};

// The shared libraries that such a job needs where it runs, by their sonames. None if it is static.
std::vector<std::string> shared_libraries(Reach reach, bool sanitize);

// `objects` are the bytes of object files. Replaces `output` atomically.
// Returns false once the linker has printed why it failed; `output` is then untouched.
bool link_job(const std::vector<std::string>& objects, const std::string& output, const UserLibraries& libraries = {},
              bool sanitize = false, Reach reach = {});

// Every path at which the linker looks for one of the libraries.
std::vector<std::string> library_candidates(const UserLibraries& libraries);

}  // namespace usql

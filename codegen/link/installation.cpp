// Finds the installation from /proc/self/exe, so that it can be moved or linked to.
#include "codegen/link/installation.h"

#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

namespace usql {

std::string installed_path(const std::string& name) {
  char buffer[PATH_MAX];
  const ssize_t size = readlink("/proc/self/exe", buffer, sizeof buffer);
  if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot find where usqlc is installed");
  const std::string executable(buffer, size);
  return executable.substr(0, executable.rfind('/', executable.rfind('/') - 1) + 1) + name;
}

std::string support_file(const std::string& name) { return installed_path("lib/usqlc/" + name); }

}  // namespace usql

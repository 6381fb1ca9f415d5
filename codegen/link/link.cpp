// Spawns lld, which takes from each archive only what the job reaches.
#include "codegen/link/link.h"

#include <algorithm>
#include <deque>

#include "codegen/link/installation.h"
#include "codegen/link/process.h"
#include "codegen/link/system_inputs.h"

namespace usql {
namespace {

std::vector<std::string> search_folders(const UserLibraries& libraries) {
  std::vector<std::string> folders = libraries.folders;
  folders.emplace_back("/usr/local/lib");
  for (const std::string archive : kSystemArchives) {
    const std::string folder = archive.substr(0, archive.rfind('/'));
    if (!std::ranges::contains(folders, folder)) folders.push_back(folder);
  }
  return folders;
}

// The linker would read a leading @ or - as a response file or a flag.
std::string as_operand(const std::string& path) { return path.starts_with('/') ? path : "./" + path; }

// Beside the C library.
std::vector<std::string> client_libraries(Reach reach) {
  std::vector<std::string> names;
  if (reach.stores) names = {"libcurl.so.4", "libcrypto.so.3"};
  if (reach.databases) names.emplace_back("libodbc.so.2");
  return names;
}

}  // namespace

std::vector<std::string> shared_libraries(Reach reach, bool sanitize) {
  std::vector<std::string> names = client_libraries(reach);
  if (sanitize) names.insert(names.end(), {"libstdc++.so.6", "libresolv.so.2", "libgcc_s.so.1"});
  if (!names.empty()) names.insert(names.end(), {"libm.so.6", "libc.so.6"});
  return names;
}

bool link_job(const std::vector<std::string>& objects, const std::string& output, const UserLibraries& libraries,
              bool sanitize, Reach reach) {
  TemporaryFile staged(output);
  const std::vector<std::string> clients = client_libraries(reach);
  // Merging strings would take a quarter of the time, most of it for debugging information that is then discarded.
  std::vector<std::string> command{
      kLinker, "-static", "-O0", "--eh-frame-hdr", "--gc-sections", "-T", support_file("job.ld")};
  command.append_range(kFirstObjects);
  if (clients.empty()) {
    command.append_range(kThreadFunctions);
  } else {
    // The job's own copies of zlib and the like stay hidden from the shared libraries, which bring theirs.
    command.insert(command.end(),
                   {"--dynamic-linker=/lib64/ld-linux-x86-64.so.2", "--exclude-libs=ALL", "--allow-shlib-undefined"});
  }
  // The sanitizers need the C and C++ libraries to be shared, and Clang knows what else.
  if (sanitize)
    command = {kClang,
               "--driver-mode=g++",
               kGccFlag,
               "-fsanitize=address,undefined",
               "-no-pie",
               "-Wl,--gc-sections",
               std::string("--ld-path=") + kLinker,
               "-Wl,-Bstatic"};
  command.insert(command.end(), {"-o", as_operand(staged.path())});
  std::deque<TemporaryFile> files;
  for (const std::string& object : objects) {
    files.emplace_back(output).write(object);
    command.push_back(as_operand(files.back().path()));
  }
  // lld finds a symbol in any archive, whatever their order.
  for (const char* archive : {"libusql_runtime.a", "libusql_thunks.a", "libusql_marshal.a", "libusql_stdlib.a",
                              "libusql_isal.a", "libusql_snappy.a"}) {
    command.push_back(support_file(archive));
  }
  for (const std::string& folder : search_folders(libraries)) command.push_back("-L" + as_operand(folder));
  for (const std::string& name : libraries.names) command.push_back("-l" + name);
  command.append_range(kLibraryArchives);
  if (reach.stores) command.insert(command.end(), {"-u", "usql_network", support_file("libusql_remote.a")});
  if (sanitize || !clients.empty()) command.emplace_back(sanitize ? "-Wl,-Bdynamic" : "-Bdynamic");
  for (const std::string& name : clients) command.push_back("-l:" + name);
  if (!sanitize) {
    clients.empty() ? command.append_range(kSystemArchives) : command.append_range(kDynamicSystemLibraries);
    command.append_range(kLastObjects);
  }
  if (run_program(command) != 0) return false;
  staged.rename_to(output);
  return true;
}

std::vector<std::string> library_candidates(const UserLibraries& libraries) {
  std::vector<std::string> paths;
  for (const std::string& folder : search_folders(libraries)) {
    for (const std::string& name : libraries.names) {
      paths.push_back(folder + "/" + (name.starts_with(':') ? name.substr(1) : "lib" + name + ".a"));
    }
  }
  return paths;
}

}  // namespace usql

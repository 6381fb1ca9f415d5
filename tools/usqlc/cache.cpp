// Names cached jobs by hashes, and drops the least recently used.
#include "tools/usqlc/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>

#include "codegen/link/installation.h"
#include "runtime/io/store_names.h"

namespace usql {
namespace {

namespace fs = std::filesystem;

class Digest {
 public:
  void add(std::string_view part) {
    const XXH128_hash_t hash = XXH3_128bits(part.data(), part.size());
    parts_.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  }

  void add_file(const std::string& path) {
    const std::optional<std::string> content = read_whole_file(path);
    add(content ? "present" : "absent");
    if (content) add(*content);
  }

  std::string hex() const {
    const XXH128_hash_t hash = XXH3_128bits(parts_.data(), parts_.size());
    char text[33];
    std::snprintf(text, sizeof text, "%016lx%016lx", hash.high64, hash.low64);
    return text;
  }

 private:
  std::string parts_;
};

std::vector<std::pair<char, std::string>> entries_of(std::string_view inputs) {
  std::vector<std::pair<char, std::string>> entries;
  for (size_t end = 0; (end = inputs.find('\0', 1)) != std::string_view::npos; inputs.remove_prefix(end + 1)) {
    entries.emplace_back(inputs[0], inputs.substr(1, end - 1));
  }
  return entries;
}

fs::path cache_folder() {
  for (const auto& [variable, rest] : {std::pair{"XDG_CACHE_HOME", "usqlc"}, {"HOME", ".cache/usqlc"}}) {
    const char* base = std::getenv(variable);
    if (base && base[0] == '/') return fs::path(base) / rest;
  }
  return {};
}

// Reading these files would take longer than the job's start; any rebuild changes their times.
void add_compiler_build(Digest& digest) {
  std::vector<fs::path> files{installed_path(kCompilerPath)};
  for (const fs::directory_entry& entry : fs::directory_iterator(support_file(""))) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    std::error_code ignored;
    digest.add(file.string() + " " + std::to_string(fs::last_write_time(file, ignored).time_since_epoch().count()));
  }
}

// A table's size counts roughly, for it steers the order of joins.
void add_object(Digest& digest, catalog::Catalog& catalog, const std::vector<std::string>& name) {
  const catalog::Object object = catalog.find({name[0], name[1], name[2]}).value_or(catalog::Object{});
  uint64_t rows = 0;
  for (const catalog::TableFile& file : catalog.files_of(object)) rows += file.row_count;
  digest.add(object.kind + " " + std::to_string(std::bit_width(rows >> 12) / 2) + " " + object.definition);
}

}  // namespace

catalog::Catalog& JobCache::catalog() const {
  if (catalog_ == nullptr) catalog_ = snapshot_.emplace(options_.data_root).open();
  return *catalog_;
}

JobCache::JobCache(const Options& options) : options_(options), folder_(cache_folder()) {
  std::error_code ignored;
  // Jobs hold their scripts' constants, which may be secrets.
  if (!folder_.empty() && fs::create_directories(folder_, ignored))
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  is_usable_ = access(folder_.c_str(), W_OK | X_OK) == 0;
  if (!is_usable_) folder_ = fs::temp_directory_path();

  Digest digest;
  add_compiler_build(digest);
  digest.add_file(options.script);
  for (const std::string& word : options.build_arguments()) digest.add(word);
  for (const auto& [name, value] : options.parameters) digest.add("--param " + name);
  // A home folder may be shared between machines.
  if (char host[256] = {}; options.cpu == "native" && gethostname(host, sizeof host - 1) == 0) digest.add(host);
  key_ = digest.hex();
}

std::string JobCache::job_path(std::string_view inputs) const {
  Digest digest;
  digest.add(key_);
  digest.add(inputs);
  std::vector<std::string> parts;
  for (const auto& [kind, name] : entries_of(inputs)) {
    if (kind == kObjectInput) parts.push_back(name);
    if (parts.size() == 3) add_object(digest, catalog(), std::exchange(parts, {}));
    if (kind == kFileInput) digest.add_file(name);
    // `run` passes each parameter to the job again, so a value shapes the code only through a path's placeholders and
    // store.
    const auto given = options_.parameters.find(name);
    if (kind != kParameterInput || given == options_.parameters.end()) continue;
    digest.add(!given->second.contains('{') ? "" : given->second);
    digest.add(rt::may_name_store({{given->second, "://"}}) ? given->second.substr(0, given->second.find('/')) : "");
  }
  return folder_ / (digest.hex() + ".job");
}

int JobCache::open_job() const {
  const std::string list = neighbour() + ".inputs";
  const std::optional<std::string> inputs = is_usable_ ? read_whole_file(list) : std::nullopt;
  const int descriptor = inputs ? open(job_path(*inputs).c_str(), O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor >= 0) {
    utimensat(AT_FDCWD, list.c_str(), nullptr, 0);
    futimens(descriptor, nullptr);
  } else {
    try {
      catalog();
    } catch (const std::runtime_error&) {
      // The compiler says what is wrong with the catalog, if the script uses it.
      return -1;
    }
  }
  return descriptor;
}

void JobCache::keep(TemporaryFile& job, TemporaryFile& inputs_list) const {
  const std::optional<std::string> inputs = read_whole_file(inputs_list.path());
  if (!is_usable_ || !inputs || inputs->empty()) return;
  // The compiler saw this snapshot too, unless a job has committed since it was opened.
  if (inputs->find(std::string{'\0', kObjectInput}) != std::string::npos &&
      catalog::Snapshot(options_.data_root).open()->generation() != catalog().generation())
    return;
  const std::string path = job_path(*inputs);
  const auto now = fs::file_time_type::clock::now();
  for (const auto& [kind, name] : entries_of(*inputs)) {
    std::error_code absent;
    const auto written = fs::last_write_time(name, absent);
    if (kind == kFileInput && !absent && written >= started_ && written <= now) return;
  }
  job.rename_to(path);
  inputs_list.rename_to(neighbour() + ".inputs");
  evict();
}

void JobCache::evict() const {
  // Another run may be deleting the same files.
  std::error_code gone;
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const uintmax_t size = entry.file_size(gone);
    if (!gone) files.emplace_back(entry.last_write_time(gone), size, entry.path());
  }
  std::ranges::sort(files, std::greater());
  uintmax_t bytes = 0;
  size_t count = 0;
  for (const auto& [used, size, path] : files) {
    bytes += size;
    if (++count > kMostFiles || bytes > kMostBytes) fs::remove(path, gone);
  }
}

}  // namespace usql

// Mounts, spellings and "..".
#include "runtime/io/paths.h"

#include <algorithm>

#include "runtime/io/store.h"
#include "runtime/io/store_names.h"
#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt {
namespace {

bool starts_with_drive(std::string_view path) {
  return path.size() >= 2 && ascii::is_letter(path[0]) && path[1] == ':' && (path.size() == 2 || path[2] == '/');
}

// The size of "adl://acct" or "C:" at the start of a path, or 0.
size_t store_size(std::string_view path) {
  if (starts_with_drive(path)) return 2;
  const size_t scheme = path.find("://");
  if (scheme == std::string_view::npos || path.find('/') < scheme) return 0;
  return std::min(path.find('/', scheme + 3), path.size());
}

// One spelling for each store: forward slashes, lower case, and neither the service's domain nor the "s" of "wasbs".
std::string normalised(std::string_view written) {
  std::string path(written);
  std::ranges::replace(path, '\\', '/');
  const size_t size = store_size(path);
  std::string store = path.substr(0, size);
  std::ranges::transform(store, store.begin(), ascii::to_lower);
  for (const std::string_view domain : {".azuredatalakestore.net", ".blob.core.windows.net", ".dfs.core.windows.net"}) {
    if (store.ends_with(domain)) store.resize(store.size() - domain.size());
  }
  if (store.starts_with("wasbs:") || store.starts_with("abfss:")) store.erase(4, 1);
  return store + path.substr(size);
}

// Escapes are undone first, so that none can hide a slash or a dot from the check on "..".
std::vector<PathPattern> split_steps(const PathPattern& pattern) {
  std::vector<PathPattern> steps{{{""}, {}}};
  for (size_t index = 0; index < pattern.literals.size(); ++index) {
    for (const char c : unescaped(pattern.literals[index])) {
      if (c == '\0') fail("a path cannot hold a NUL character");
      if (c == '/') {
        steps.push_back({{""}, {}});
      } else {
        steps.back().literals.back() += c;
      }
    }
    if (index == pattern.placeholders.size()) break;
    steps.back().placeholders.push_back(pattern.placeholders[index]);
    steps.back().literals.emplace_back();
  }
  return steps;
}

void require_local(std::string_view flag, std::string_view folder) {
  const size_t scheme = folder.find("://");
  if (scheme != std::string_view::npos && is_store_scheme(folder.substr(0, scheme)))
    throw UsageError(
        concat(flag, " takes a local folder; name an object store in the script's paths or its parameters"));
}

Store& reach_store(std::string_view written, const std::string& name) {
  const std::string mount = concat("map it to a folder with --mount ", name, "/=DIR");
  if (!is_store_scheme(name.substr(0, name.find(':'))))
    fail("the path '", written, "' is not under the data root; ", mount);
  if (usql_network == nullptr) {
    fail("the path '", written,
         "' is in an object store, but this job was built for local files alone; build it again "
         "with such a path in the script or as `usqlc build --param NAME=",
         name, "/...`, or ", mount);
  }
  try {
    return usql_network()->store(name);
  } catch (const std::runtime_error& error) {
    fail("cannot reach '", written, "': ", error.what(), "; or ", mount);
  }
}

}  // namespace

std::string unescaped(std::string_view text) {
  std::string plain;
  for (ascii::Cursor cursor{text}; !cursor.at_end();) {
    const int high = ascii::hex_value(cursor.peek(1));
    const int low = ascii::hex_value(cursor.peek(2));
    if (cursor.peek() == '%' && high >= 0 && low >= 0) {
      plain += static_cast<char>(high * 16 + low);
      cursor.next(3);
    } else {
      plain += cursor.next();
    }
  }
  return plain;
}

bool Location::has_placeholders() const {
  return std::ranges::any_of(steps, [](const PathPattern& step) { return !step.placeholders.empty(); });
}

Paths::Paths(std::string data_root, std::span<const Assignment> mounts) : data_root_(std::move(data_root)) {
  require_local("--data-root", data_root_);
  for (const Assignment& mount : mounts) {
    require_local("--mount", mount.value);
    std::string prefix = normalised(mount.name);
    if (store_size(prefix) == 0 && !prefix.starts_with('/')) prefix.insert(0, "/");
    while (prefix.ends_with('/')) prefix.pop_back();
    mounts_[prefix] = mount.value;
  }
}

Location Paths::locate(String written) const {
  if (written.size == 0) fail("the path is ", written.is_null() ? "null" : "empty");
  std::string path = normalised(written.view());
  const size_t store = store_size(path);
  if (store == 0 && !path.starts_with('/')) path.insert(0, "/");

  Location location{data_root_};
  const auto mount = std::ranges::find_if(mounts_, [&](const auto& candidate) {
    const std::string& prefix = candidate.first;
    return prefix.size() >= store && path.starts_with(prefix) &&
           (path.size() == prefix.size() || path[prefix.size()] == '/');
  });
  if (mount != mounts_.end()) {
    location.base = mount->second;
    path.erase(0, mount->first.size());
  } else if (store != 0) {
    location.base = path.substr(0, store);
    location.store = &reach_store(written.view(), location.base);
    path.erase(0, store);
  }

  for (PathPattern& step : split_steps(parse_path_pattern(path))) {
    const std::string_view name = step.placeholders.empty() ? std::string_view(step.literals.front()) : "{}";
    if (name == "..") {
      if (location.steps.empty())
        fail("the path '", written.view(), "' leaves the data root; --mount maps other folders");
      location.steps.pop_back();
    } else if (!name.empty() && name != ".") {
      location.steps.push_back(std::move(step));
    }
  }
  return location;
}

DatePart date_part_of(const Placeholder& placeholder) {
  const char letter = placeholder.format.front();
  return letter == 'h' ? kHour : static_cast<DatePart>(std::string_view("yMdHms").find(letter));
}

}  // namespace usql::rt

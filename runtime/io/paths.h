// From a script's paths to the machine's.
#pragma once

#include <map>
#include <span>

#include "runtime/io/path_pattern.h"
#include "runtime/job/options.h"

namespace usql::rt {

class Store;

// A place under the data root, a mount or a store. No step is empty, "." or "..", so it cannot lead out of `base`.
struct Location {
  std::string base;
  std::vector<PathPattern> steps;
  Store* store = nullptr;  // Where `base` is its name.

  bool has_placeholders() const;
};

class Paths {
 public:
  Paths(std::string data_root, std::span<const Assignment> mounts);

  // Throws for a path that is null or malformed, names a store that the job cannot reach, or leaves its root.
  Location locate(String path) const;

 private:
  std::string data_root_;
  // Folders by prefix. Of two prefixes of one path, the longer comes first.
  std::map<std::string, std::string, std::greater<>> mounts_;
};

// Undoes escapes such as %20.
std::string unescaped(std::string_view text);

// The parts of a DateTime that a placeholder can stand for.
enum DatePart { kYear, kMonth, kDay, kHour, kMinute, kSecond, kDatePartCount };

DatePart date_part_of(const Placeholder& placeholder);

}  // namespace usql::rt

// Splits a path into literal text and placeholders.
#include "runtime/io/path_pattern.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace usql::rt {
namespace {

constexpr std::array<std::string_view, 14> kFormats = {"yyyy", "MM", "M",  "dd", "d",  "HH", "H",
                                                       "mm",   "m",  "ss", "s",  "hh", "h",  "*"};

[[noreturn]] void refuse(std::string_view path, const std::string& reason) {
  throw std::runtime_error("the path '" + std::string(path) + "' " + reason);
}

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(' ') + 1 - first));
}

Placeholder parse_placeholder(std::string_view path, std::string_view text) {
  const size_t colon = text.find(':');
  Placeholder placeholder{trimmed(text.substr(0, colon)), ""};
  std::string& name = placeholder.name;
  if (name.size() > 2 && name.front() == '[' && name.back() == ']') name = name.substr(1, name.size() - 2);
  if (name.empty()) refuse(path, "has a placeholder with no name; write {*} or {column}");
  if (colon == std::string_view::npos) return placeholder;

  placeholder.format = trimmed(text.substr(colon + 1));
  if (placeholder.is_wildcard()) refuse(path, "gives {*} a format; name a DateTime column, as in {day:yyyy}");
  if (std::ranges::find(kFormats, placeholder.format) == kFormats.end()) {
    refuse(path, "has the unknown format '" + placeholder.format +
                     "'; each placeholder takes one of yyyy, MM, M, dd, d, HH, H, mm, m, ss and s, as in {" + name +
                     ":yyyy}-{" + name + ":MM}");
  }
  return placeholder;
}

}  // namespace

PathPattern parse_path_pattern(std::string_view path) {
  PathPattern pattern;
  size_t at = 0;
  while (true) {
    const size_t open = path.find_first_of("{}", at);
    pattern.literals.emplace_back(path.substr(at, open - at));
    if (open == std::string_view::npos) break;
    if (path[open] == '}') refuse(path, "has a '}' with no '{' before it");
    const size_t close = path.find_first_of("{}/\\", open + 1);
    if (close == std::string_view::npos || path[close] != '}') refuse(path, "has a '{' that is not closed");
    pattern.placeholders.push_back(parse_placeholder(path, path.substr(open + 1, close - open - 1)));
    at = close + 1;
  }
  const std::string& head = pattern.literals.front();
  const size_t scheme = head.find("://");
  if (!pattern.placeholders.empty() && scheme != std::string::npos && head.find('/', scheme + 3) == std::string::npos) {
    refuse(path, "has a placeholder in its host or container");
  }
  return pattern;
}

std::vector<Placeholder> placeholders(std::string_view path) { return parse_path_pattern(path).placeholders; }

}  // namespace usql::rt

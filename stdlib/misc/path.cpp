// Taking Windows paths apart and joining them. No file system is consulted.
#include "stdlib/misc/path.h"

#include "stdlib/text/ascii.h"
#include "stdlib/text/builder.h"

namespace usql {
namespace {

constexpr std::string_view kForbidden = "\"<>|";

bool is_separator(char c) { return c == '/' || c == '\\'; }

std::string_view checked(String path) {
  for (char c : path.view()) {
    if (static_cast<uint8_t>(c) < ' ' || c == '"' || c == '<' || c == '>' || c == '|') {
      throw_argument("the path " + in_quotes(path.view()) + " has a character that paths cannot have");
    }
  }
  return path.view();
}

size_t name_start(String path) { return checked(path).find_last_of("/\\:") + 1; }

// The offset of the file name's last dot, or else the size.
size_t extension_start(String path) {
  const size_t dot = checked(path).find_last_of("./\\:");
  return dot != kNotFound && path.data[dot] == '.' ? dot : path.size;
}

// Backslashes only, and none doubled after the start.
String normalized(Arena& arena, String path) {
  if (ascii::trim(checked(path)).empty()) throw_argument("the path is empty");
  TextBuilder out(arena, path.size);
  for (size_t i = 0; i < path.size; ++i) {
    if (!is_separator(path.data[i])) {
      out.append(path.data[i]);
    } else if (i < 2 || !is_separator(path.data[i - 1])) {
      out.append('\\');
    }
  }
  return out.finish();
}

// Of a normalized path: `\`, `C:`, `C:\` or `\\server\share`.
size_t root_size(std::string_view path) {
  if (path.starts_with("\\\\")) {
    const size_t server_end = path.find('\\', 2);
    return server_end == kNotFound ? path.size() : std::min(path.find('\\', server_end + 1), path.size());
  }
  const size_t drive = path.size() >= 2 && path[1] == ':' ? 2 : 0;
  return drive + size_t{path.substr(drive).starts_with('\\')};
}

Array<char16_t> invalid_characters(Arena& arena, std::string_view more) {
  TextBuilder all(arena);
  all.append(kForbidden);
  for (char control = 0; control < ' '; ++control) all.append(control);
  all.append(more);
  return to_units(arena, all.finish());
}

}  // namespace

String PathMembers::GetFileName(String path) { return slice(path, name_start(path)); }
String PathMembers::GetFileNameWithoutExtension(String path) {
  return slice(path, name_start(path), extension_start(path));
}

String PathMembers::GetExtension(String path) {
  const String extension = slice(path, extension_start(path));
  return extension.size == 1 ? ""_s : extension;
}

String PathMembers::ChangeExtension(Arena& arena, String path, String extension) {
  const String stem = slice(path, 0, extension_start(path));
  if (extension.is_null() || path.size == 0) return stem;
  return concatenate(arena, stem, extension.view().starts_with('.') ? ""_s : "."_s, extension);
}

String PathMembers::GetDirectoryName(Arena& arena, String path) {
  if (path.is_null()) return path;
  path = normalized(arena, path);
  const size_t root = root_size(path.view());
  if (path.size == root) return {};
  const size_t last = find_last(path, '\\');
  return slice(path, 0, last == kNotFound || last < root ? root : last);
}

String PathMembers::GetPathRoot(Arena& arena, String path) {
  if (path.is_null()) return path;
  path = normalized(arena, path);
  return slice(path, 0, root_size(path.view()));
}

bool PathMembers::IsPathRooted(String path) {
  const ascii::Cursor in{checked(path)};
  return is_separator(in.peek()) || in.peek(1) == ':';
}

String PathMembers::Combine(Arena& arena, Params<String> paths) {
  check_not_null("paths", paths);
  TextBuilder out(arena);
  for (const String path : paths) {
    check_not_null("path", path);
    if (IsPathRooted(path)) out.truncate(0);
    const std::string_view so_far = out.view().view();
    if (path.size != 0 && !so_far.empty() && !ascii::is_one_of(so_far.back(), "/\\:")) out.append('\\');
    out.append(path);
  }
  return out.finish();
}

Array<char16_t> PathMembers::GetInvalidPathChars(Arena& arena) noexcept { return invalid_characters(arena, ""); }
Array<char16_t> PathMembers::GetInvalidFileNameChars(Arena& arena) noexcept {
  return invalid_characters(arena, ":*?\\/");
}

}  // namespace usql

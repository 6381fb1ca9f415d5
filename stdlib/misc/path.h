// System.IO.Path as it is on Windows, where scripts ran: both slashes separate, and a backslash joins.
#pragma once

#include "stdlib/core/values.h"

namespace usql {

// Null gives null, except in Combine. A path with any of "<>| or a control character throws ArgumentException.
struct USQL_MEMBERS("System.IO.Path") PathMembers {
  static constexpr char16_t DirectorySeparatorChar = '\\';
  static constexpr char16_t AltDirectorySeparatorChar = '/';
  static constexpr char16_t VolumeSeparatorChar = ':';
  static constexpr char16_t PathSeparator = ';';

  static String GetFileName(String path);
  static String GetFileNameWithoutExtension(String path);
  static String GetExtension(String path);
  static bool HasExtension(String path) { return GetExtension(path).size != 0; }
  static String ChangeExtension(Arena& arena, String path, String extension);
  static String GetDirectoryName(Arena& arena, String path);
  static String GetPathRoot(Arena& arena, String path);
  static bool IsPathRooted(String path);
  static String Combine(Arena& arena, Params<String> paths);
  static Array<char16_t> GetInvalidPathChars(Arena& arena) noexcept;
  static Array<char16_t> GetInvalidFileNameChars(Arena& arena) noexcept;
};

}  // namespace usql

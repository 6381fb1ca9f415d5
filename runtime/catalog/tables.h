// The sources and sinks that the checker puts around a script's tables. A handle is what a listing step gave.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

// A scan of a table may have a field of this name, a long: the file's id, shifted left by kRowBits, plus the row's
// index.
inline constexpr std::string_view kRowIdField = "$row";
inline constexpr int kRowBits = 32;

struct USQL_MEMBERS("Internal.Tables") Tables {
  // The rows of listed files. The file columns are the partition's number and then its values.
  static Extractor* Files(Arena& arena, int64_t handle);
  // Likewise, but it may leave out the files that the sink Retire(statement) is not given.
  static Extractor* RetiredFiles(Arena& arena, int64_t handle, int64_t statement);
  static Extractor* Listing(Arena& arena, int64_t handle);

  // Writes new files. The last field is the partition's number, by which the rows are sorted.
  static Outputter* Append(Arena& arena);
  // Takes the ids of the files that one statement removes.
  static Outputter* Retire(Arena& arena, int64_t statement);
  // Takes lines to print when the job has succeeded.
  static Outputter* Remarks(Arena& arena);
};

}  // namespace usql::rt

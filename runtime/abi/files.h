// Which files a stage reads or writes, whatever their format.
#pragma once

#include "runtime/abi/job.h"

namespace usql::rt {

enum class FileColumnKind : uint64_t { kVirtual, kUri, kLength, kCreated, kModified };

// A column that comes from a file's path or metadata, and not from its content.
struct FileColumn {
  Column column;
  FileColumnKind kind;
};

struct InputFiles {
  uint64_t path_count;
  const String* paths;  // Each may be a file set.
  uint64_t column_count;
  const FileColumn* columns;
  // Given one Slot for each of `columns`, says whether any row of that file is wanted. Null keeps all files.
  // Unless `is_unknown` is null it marks columns that have no value, and the answer is whether a row may be wanted.
  bool (*keep)(WorkerState* worker, const Slot* values, const uint8_t* is_unknown);
  uint32_t site;
  // 0 where nothing that runs needs this input, as under an IF that is not taken: no path is then looked at.
  uint32_t enabled;
};

struct OutputFiles {
  String path;
  // The columns that placeholders in `path` name. The file does not hold them.
  uint64_t column_count;
  const Column* columns;
  uint32_t site;
  // 0 under an IF that is not taken: the sink then gets no rows and writes no file.
  uint32_t enabled;
};

}  // namespace usql::rt

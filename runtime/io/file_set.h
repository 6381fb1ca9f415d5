// Finds the files that an EXTRACT reads.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/files.h"

namespace usql::rt {

class StoreScan;

struct InputFile {
  std::string path;
  uint64_t size = 0;
  uint64_t inode = 0;        // To notice that the file was replaced after it was listed.
  std::vector<Slot> values;  // One for each of InputFiles::columns.
  // For an object in a store: what fetches it, and its number there.
  std::shared_ptr<StoreScan> scan;
  size_t number = 0;
  // In nanoseconds. A longer file does not show whether it was added to or written anew, so no change is allowed.
  std::optional<int64_t> written_at;
};

// The files of each path in turn, in path order, less those that `keep` prunes. None is opened.
std::vector<InputFile> find_input_files(Job& job, const InputFiles& files);

}  // namespace usql::rt

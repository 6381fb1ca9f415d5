// The path of an output, in which a row's values stand for the placeholders.
#pragma once

#include <span>

#include "runtime/abi/files.h"
#include "runtime/io/paths.h"
#include "runtime/job/buffer.h"

namespace usql::rt {

// `values` has a Slot for each of the columns.
class OutputPath {
 public:
  // Keeps a reference to `location`.
  OutputPath(const Location& location, std::span<const Column> columns);

  // Fails for values that cannot name a file.
  std::string build(const Slot* values) const;
  // Quicker than the path, and different wherever that differs. It lies in `room`.
  std::string_view key_of(const Slot* values, Buffer<>& room) const;

 private:
  struct Use {
    const Placeholder* placeholder;
    Column column;
    size_t index;
    DatePart date_part;
  };

  // A value other than a string, as the path shows it.
  static uint64_t number_of(const Use& use, const Slot& value);
  static std::string text_of(const Use& use, const Slot& value);

  const Location& location_;
  std::vector<Use> uses_;
};

}  // namespace usql::rt

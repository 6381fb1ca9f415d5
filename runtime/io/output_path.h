// The path of an output, in which a row's values stand for the placeholders.
#pragma once

#include <algorithm>
#include <span>

#include "runtime/abi/files.h"
#include "runtime/io/paths.h"
#include "runtime/job/buffer.h"

namespace usql::rt {

// `values` has a Slot for each of the columns.
class OutputPath {
 public:
  // Quicker to make than a path, and different wherever that differs.
  struct Key {
    std::span<const uint64_t> words;
    uint64_t hash = 0;

    // Not memcmp, whose wide loads would wait for the words to reach the cache.
    bool operator==(const Key& other) const { return std::ranges::equal(words, other.words, std::equal_to()); }
    friend size_t hash_value(const Key& key) { return key.hash; }
  };

  // Keeps a reference to `location`.
  OutputPath(const Location& location, std::span<const Column> columns);

  // Fails for values that cannot name a file.
  std::string build(const Slot* values) const;
  // Its words lie in `scratch`.
  Key key_of(const Slot* values, Buffer<uint64_t>& scratch) const;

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

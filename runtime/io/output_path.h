// The path of an output, in which a row's values stand for the placeholders.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "runtime/abi/files.h"
#include "runtime/io/paths.h"
#include "stdlib/core/hash.h"

namespace usql::rt {

// `values` has a Slot for each of the columns.
class OutputPath {
 public:
  // Quicker to make than a path, and different wherever that differs.
  struct Key {
    std::vector<uint64_t> words;

    // Not memcmp, whose wide loads would wait for the words to reach the cache.
    bool operator==(const Key& other) const { return std::ranges::equal(words, other.words, std::equal_to()); }
    friend size_t hash_value(const Key& key) {
      return std::accumulate(key.words.begin(), key.words.end(), uint64_t{0}, combine_hashes);
    }
  };

  // Keeps a reference to `location`.
  OutputPath(const Location& location, std::span<const Column> columns);

  // Fails for values that cannot name a file.
  std::string build(const Slot* values) const;
  void key_of(const Slot* values, Key& key) const;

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

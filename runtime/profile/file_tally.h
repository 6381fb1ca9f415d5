// What one scan reads, and what it passes over.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace usql::rt {

struct FileTally {
  // A profile names so many of the files that were read, and so many of those that were pruned.
  static constexpr size_t kMostNamed = 20;

  struct Named {
    std::string path;
    uint64_t bytes = 0;
    bool pruned = false;
  };
  // Pieces of the input that can be pruned other than by file.
  struct Parts {
    std::string noun;
    uint64_t read = 0;
    uint64_t pruned = 0;
  };

  void add_file(std::string_view path, uint64_t bytes, bool is_read);
  // `noun` is singular: "row group", "partition".
  void add_parts(std::string_view noun, uint64_t read, uint64_t pruned);

  uint64_t files_read = 0;
  uint64_t files_pruned = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_pruned = 0;
  std::vector<Named> named;
  std::vector<Parts> parts;
};

}  // namespace usql::rt

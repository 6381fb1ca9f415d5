// Script text, and places in it.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace usql {

// Bytes [begin, end) of one of the Sources.
struct Span {
  uint32_t file = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
};

// Both from 1. Columns count characters.
struct LineColumn {
  uint32_t line = 0;
  uint32_t column = 0;
};

class Sources {
 public:
  // `text` is UTF-8 with no byte order mark.
  uint32_t add(std::string name, std::string text);

  const std::string& name(uint32_t file) const { return files_[file].name; }
  std::string_view text(uint32_t file) const { return files_[file].text; }
  std::string_view text(Span span) const { return text(span.file).substr(span.begin, span.end - span.begin); }
  LineColumn position(Span span) const;
  std::string_view line(uint32_t file, uint32_t number) const;

 private:
  struct File {
    std::string name;
    std::string text;
    std::vector<uint32_t> line_starts;
    // The characters before each block of bytes, so that a column costs the same however long its line is.
    std::vector<uint32_t> characters_before_block;
  };

  static uint32_t characters_before(const File& file, uint32_t offset);

  std::deque<File> files_;
};

inline constexpr size_t kMaxScriptBytes = size_t{64} << 20;

// Adds the script at `path`: UTF-8, or UTF-16 with a byte order mark. Throws std::runtime_error if it cannot be read.
// Invalid UTF-8 is kept: the parser tolerates it in comments and reports it elsewhere.
uint32_t load_script(Sources& sources, const std::string& path);

}  // namespace usql

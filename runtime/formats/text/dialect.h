// The parameters of a text extractor or outputter, checked and in UTF-8.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/text.h"
#include "runtime/io/encoding.h"

namespace usql::rt {

// Stands for a special character that a dialect does not have: valid UTF-8 never holds it.
inline constexpr char kNoByte = '\xFF';

struct Dialect {
  // Throws for parameters that contradict each other.
  Dialect(const TextOptions& options, const Transcoder* transcoder);

  bool has(TextFlags flag) const { return (flags & flag) != 0; }
  // Whether every separator is one byte, as a TextBatch needs. CR LF counts as one where LF alone would do too.
  bool has_narrow_separators() const { return delimiter.size() == 1 && row_delimiter.size() <= 1; }

  // The size of the row delimiter that `text` starts with, or 0.
  size_t row_end_size(std::string_view text) const {
    if (!row_delimiter.empty()) return text.starts_with(row_delimiter) ? row_delimiter.size() : 0;
    return text.starts_with("\r\n") ? 2 : size_t{text.starts_with('\n') || text.starts_with('\r')};
  }
  // The offset of the first row delimiter at or after `from`, or the size of `text`.
  size_t find_row_end(std::string_view text, size_t from) const;
  // How many row delimiters have their last byte in [from, to). The bytes around that range must be in `text`.
  uint64_t count_lines(std::string_view text, size_t from, size_t to) const;

  std::string delimiter;
  std::string row_delimiter;  // Empty where CR LF, CR and LF each end a row.
  std::string escape;         // Empty for none.
  std::optional<std::string> null_escape;
  uint32_t flags;
  uint64_t skipped_lines;
  Encoding encoding;
  std::vector<Column> columns;
};

}  // namespace usql::rt

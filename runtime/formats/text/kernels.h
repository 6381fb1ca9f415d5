// The vector code of the scan: finding the separators of regular rows, and checking UTF-8.
//
// A row is regular if it has the declared fields, ends in LF or CR LF, has no escape character, and has quotes only
// around whole fields. An indexer stops before the first row that is not; RowParser then takes that one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace usql::rt {

// A character that the dialect lacks is kNoByte.
struct IndexRules {
  char delimiter;
  char row_end;
  char before_row_end;  // CR, which may come before `row_end` and nowhere else outside quotes.
  char quote;
  char escape;
  bool allows_breaks_in_quotes;
  uint32_t field_count;
};

// An indexer may write this many offsets more than there are bytes.
inline constexpr size_t kIndexOverrun = 80;

// Writes the offset of each separator in text[begin, end), where a row starts at `begin`. Returns how many leading
// rows are whole and regular. It reads the byte before `begin`, and up to 64 past `end`.
using Indexer = size_t (*)(const IndexRules& rules, const char* text, uint32_t begin, uint32_t end,
                           uint32_t* separators);

struct TextKernels {
  const char* name;
  Indexer index;
  // Reads 3 bytes before `text`, and may be wrong only if those end in part of a character: it then says no.
  bool (*is_utf8)(const char* text, size_t size);
};

// Those that this processor can run, the best first and the portable ones last.
std::vector<TextKernels> usable_text_kernels();

}  // namespace usql::rt

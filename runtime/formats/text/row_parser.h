// Splits one row of any kind, a byte at a time. This is the definition of a row; the vector code takes only those
// rows on which it cannot disagree.
#pragma once

#include <array>

#include "runtime/formats/text/dialect.h"

namespace usql::rt {

inline constexpr size_t kLargestRow = size_t{256} << 20;

enum class RowKind : uint8_t {
  kGood,
  kBlank,
  kWrongFieldCount,
  kUnclosedQuote,
  kTextAfterQuote,
  kTooLong,
  kIncomplete,  // More text is needed to tell.
};

struct ParsedRow {
  RowKind kind;
  size_t begin;
  size_t end;   // Before the row delimiter. A malformed row is one physical line.
  size_t next;  // After it.
  size_t field_count;
};

class RowParser {
 public:
  explicit RowParser(const Dialect& dialect);

  // `text` is padded. `is_all` says that the input ends where it does.
  ParsedRow parse(std::string_view text, size_t begin, bool is_all);
  // Where each field of the last good row ends.
  const std::vector<uint32_t>& field_ends() const { return field_ends_; }

 private:
  struct Progress {
    size_t at;
    size_t field_count = 0;
    bool has_joined = false;  // A quote has run on past the end of the first line.
    size_t line = 0;          // Where the current line starts, once it has.
  };

  RowKind split(Progress& progress, bool may_join);
  bool skip_quoted(Progress& progress, bool may_join);
  void skip_bare(size_t& at) const;
  bool stands_alone(size_t line);
  std::string_view rest(size_t at) const { return {text_.data() + at, text_.size() - at}; }

  const Dialect& dialect_;
  // The first bytes of whatever can end a field, outside quotes and inside them.
  std::array<bool, 256> stops_bare_{};
  std::array<bool, 256> stops_quoted_{};
  std::string_view text_;
  std::vector<uint32_t> field_ends_;
};

}  // namespace usql::rt

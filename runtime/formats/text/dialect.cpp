// Checks a dialect, and finds its lines.
#include "runtime/formats/text/dialect.h"

#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

std::string spelled(std::string_view parameter, uint32_t unit) {
  if (!is_scalar_value(unit)) fail(parameter, " cannot be half of a surrogate pair");
  std::string text;
  append_character(text, unit);
  return text;
}

}  // namespace

Dialect::Dialect(const TextOptions& options, const Transcoder* transcoder)
    : delimiter(spelled("delimiter", options.delimiter)),
      row_delimiter(options.row_delimiter.view()),
      flags(options.flags),
      skipped_lines(static_cast<uint64_t>(options.skip_first_rows)),
      encoding{transcoder, transcoder != nullptr ? options.code_page : kUtf8CodePage},
      columns(options.columns, options.columns + options.column_count) {
  if (options.escape_character >= 0)
    escape = spelled("escapeCharacter", static_cast<uint32_t>(options.escape_character));
  // Quotes already escape themselves by doubling.
  if (has(kQuoting) && escape == "\"") escape.clear();
  if (!options.null_escape.is_null()) null_escape = options.null_escape.view();

  if (columns.empty()) fail("a text file needs at least one column that is not part of its path");
  if (options.skip_first_rows < 0) fail("skipFirstNRows cannot be negative, but is ", options.skip_first_rows);
  if (!row_delimiter.empty() && row_delimiter != "\r\n" &&
      first_character(row_delimiter).size != row_delimiter.size()) {
    fail("rowDelimiter is one character or \"\\r\\n\", not \"", row_delimiter, '"');
  }
  const auto ends_rows = [this](const std::string& text) {
    const std::string_view ends = row_delimiter.empty() ? std::string_view("\r\n") : row_delimiter;
    return !text.empty() && ends.contains(text);
  };
  // Scripts read whole lines so. No valid text holds this byte, so it parts no fields.
  if (ends_rows(delimiter) && columns.size() == 1) delimiter = "\xFF";
  if (ends_rows(delimiter)) fail("with several columns, delimiter must differ from what ends a row");
  if (escape == delimiter || ends_rows(escape)) fail("escapeCharacter must differ from the delimiters");
  if (has(kQuoting) && (delimiter == "\"" || row_delimiter == "\""))
    fail("a quote can be a delimiter only with quoting : false");
}

// The text is padded, as the window of a scan is.
size_t Dialect::find_row_end(std::string_view text, size_t from) const {
  if (!row_delimiter.empty()) return std::min(text.find(row_delimiter, from), text.size());
  const char* data = text.data() + from;
  return from + block::scan(text.size() - from, [data](size_t offset) {
           return block::equal(data + offset, '\n') | block::equal(data + offset, '\r');
         });
}

uint64_t Dialect::count_lines(std::string_view text, size_t from, size_t to) const {
  uint64_t count = 0;
  for (size_t at = from - std::min<size_t>(from, 3); (at = find_row_end(text, at)) < to;) {
    at += row_end_size(text.substr(at));
    count += at > from && at <= to;
  }
  return count;
}

}  // namespace usql::rt

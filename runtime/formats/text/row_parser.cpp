// A line break inside quotes is data if the quote closes properly and the row then has the declared fields.
// Otherwise only the first physical line is malformed.
#include "runtime/formats/text/row_parser.h"

#include <utility>

namespace usql::rt {
namespace {

// No decision looks further ahead than an escape character and a delimiter.
constexpr size_t kLookAhead = 8;

}  // namespace

RowParser::RowParser(const Dialect& dialect) : dialect_(dialect), field_ends_(dialect.columns.size()) {
  const auto index = [](char c) { return static_cast<uint8_t>(c); };
  for (const char c : dialect.row_delimiter.empty() ? "\r\n" : dialect.row_delimiter.substr(0, 1))
    stops_bare_[index(c)] = true;
  stops_quoted_ = stops_bare_;
  stops_quoted_['"'] = true;
  stops_bare_[index(dialect.delimiter.front())] = true;
  if (!dialect.escape.empty()) stops_bare_[index(dialect.escape.front())] = true;
}

ParsedRow RowParser::parse(std::string_view text, size_t begin, bool is_all) {
  text_ = text;
  Progress progress{begin};
  RowKind kind = split(progress, true);
  size_t end = progress.at;
  if (progress.has_joined && (kind != RowKind::kGood || end - begin > kLargestRow)) {
    kind = RowKind::kUnclosedQuote;
    end = dialect_.find_row_end(text, begin);
  } else if (kind == RowKind::kTextAfterQuote) {
    end = dialect_.find_row_end(text, end);
  }
  const size_t reach = std::max(end, progress.at);
  if (end - begin > kLargestRow) {
    kind = RowKind::kTooLong;
  } else if (!is_all && reach + kLookAhead > text.size() && reach - begin <= kLargestRow) {
    kind = RowKind::kIncomplete;
  } else if (kind == RowKind::kWrongFieldCount && end == begin) {
    kind = RowKind::kBlank;
  }
  return {kind, begin, end, end + dialect_.row_end_size(rest(end)), progress.field_count};
}

RowKind RowParser::split(Progress& progress, bool may_join) {
  const size_t declared = field_ends_.size();
  size_t& at = progress.at;
  while (true) {
    if (dialect_.has(kQuoting) && rest(at).starts_with('"')) {
      if (!skip_quoted(progress, may_join)) return RowKind::kUnclosedQuote;
    } else {
      skip_bare(at);
    }
    if (may_join && progress.field_count < declared) field_ends_[progress.field_count] = static_cast<uint32_t>(at);
    ++progress.field_count;
    if (!rest(at).starts_with(dialect_.delimiter)) break;
    // Giving up here keeps a file full of stray quotes from being read over and over.
    if (progress.has_joined && progress.field_count >= declared) return RowKind::kWrongFieldCount;
    at += dialect_.delimiter.size();
  }
  if (at != text_.size() && dialect_.row_end_size(rest(at)) == 0) return RowKind::kTextAfterQuote;
  return progress.field_count == declared ? RowKind::kGood : RowKind::kWrongFieldCount;
}

bool RowParser::skip_quoted(Progress& progress, bool may_join) {
  size_t& at = progress.at;
  for (++at; at < text_.size();) {
    if (!stops_quoted_[static_cast<uint8_t>(text_[at])]) {
      ++at;
    } else if (text_[at] == '"') {
      if (!rest(++at).starts_with('"')) return true;
      ++at;
    } else if (const size_t size = dialect_.row_end_size(rest(at)); size == 0) {
      ++at;
    } else {
      if (!may_join) return false;
      // Under silent : true, a stray quote must not swallow a good row unseen.
      const bool is_inner_line = std::exchange(progress.has_joined, true);
      if (is_inner_line && dialect_.has(kSilent) && stands_alone(progress.line)) return false;
      progress.line = at += size;
    }
  }
  return false;
}

void RowParser::skip_bare(size_t& at) const {
  while (at < text_.size()) {
    if (!stops_bare_[static_cast<uint8_t>(text_[at])]) {
      ++at;
      continue;
    }
    if (rest(at).starts_with(dialect_.delimiter) || dialect_.row_end_size(rest(at)) != 0) return;
    const bool is_escape = !dialect_.escape.empty() && rest(at).starts_with(dialect_.escape);
    at += is_escape ? dialect_.escape.size() : 1;
    // Passing the first byte of a character hides all of it. A physical line break cannot be escaped.
    if (is_escape && at < text_.size() && text_[at] != '\r' && text_[at] != '\n') ++at;
  }
}

bool RowParser::stands_alone(size_t line) {
  Progress alone{line};
  return split(alone, false) == RowKind::kGood;
}

}  // namespace usql::rt

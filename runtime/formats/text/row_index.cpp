// The vector code runs until it meets an irregular row; the row parser takes that one, and the vector code resumes.
#include "runtime/formats/text/row_index.h"

namespace usql::rt {
namespace {

// A guess that starts inside a quoted field usually finds its feet after a few malformed lines.
constexpr int kMostLinesPassed = 64;
// A wrong guess can open a quote that never closes, so a guess does not read far.
constexpr size_t kMostGuessedOverhang = size_t{64} << 10;

IndexRules rules_of(const Dialect& dialect) {
  const bool is_any_line_end = dialect.row_delimiter.empty();
  return {.delimiter = dialect.delimiter.front(),
          .row_end = is_any_line_end ? '\n' : dialect.row_delimiter.front(),
          .before_row_end = is_any_line_end ? '\r' : kNoByte,
          .quote = dialect.has(kQuoting) ? '"' : kNoByte,
          .escape = dialect.escape.empty() ? kNoByte : dialect.escape.front(),
          .allows_breaks_in_quotes = !dialect.has(kSilent),
          .field_count = static_cast<uint32_t>(dialect.columns.size())};
}

}  // namespace

RowIndex::RowIndex(const Dialect& dialect, const TextKernels& kernels)
    : dialect_(dialect),
      kernels_(kernels),
      rules_(rules_of(dialect)),
      is_narrow_(dialect.has_narrow_separators()),
      parser_(dialect) {}

bool RowIndex::build(TextWindow& window, size_t begin, size_t end, bool is_guess) {
  window_ = &window;
  begin_ = next_ = begin;
  separator_count_ = 0;
  runs_.clear();
  faults_.clear();
  narrowed_size_ = 1;
  narrowed_origins_.clear();
  end = std::min(end, window.text().size());
  if (begin >= end) return true;

  // No line starts between `end` and here, so each whole row before this point is one of ours.
  const size_t last_line_end = dialect_.find_row_end(window.text(), end - 1);
  const size_t regular_end = last_line_end + dialect_.row_end_size(window.text().substr(last_line_end));
  for (int lines_passed = 0; next_ < end;) {
    if (is_narrow_) index_regular(regular_end);
    if (next_ >= end) break;
    ParsedRow row{};
    while ((row = parser_.parse(window.text(), next_, window.is_at_end())).kind == RowKind::kIncomplete) {
      if (is_guess && window.text().size() > end + kMostGuessedOverhang) return false;
      window.extend();
    }
    if (row.kind == RowKind::kGood) {
      add_parsed(row);
      continue;
    }
    next_ = row.next;
    if (row.kind == RowKind::kBlank) continue;
    if (is_guess && runs_.empty() && lines_passed++ < kMostLinesPassed) {
      begin_ = next_;
      continue;
    }
    faults_.push_back(row);
    if (is_fatal(row.kind)) break;
  }
  return true;
}

void RowIndex::index_regular(size_t end) {
  uint32_t* out = open_run(next_ - 1, true, end - next_ + kIndexOverrun);
  const size_t count = kernels_.index(rules_, text(), static_cast<uint32_t>(next_), static_cast<uint32_t>(end), out);
  add_rows(count, count == 0 ? next_ : out[count * rules_.field_count - 1] + 1);
}

void RowIndex::add_parsed(const ParsedRow& row) {
  const std::vector<uint32_t>& ends = parser_.field_ends();
  const std::string_view source = window_->text();
  if (is_narrow_) {
    uint32_t* out = open_run(row.begin - 1, !source.substr(row.end, row.next - row.end).ends_with('\r'), ends.size());
    std::ranges::copy(ends, out);
    out[ends.size() - 1] = static_cast<uint32_t>(std::max(row.end, row.next - 1));
    return add_rows(1, row.next);
  }
  char* copy = narrowed_.reserve(narrowed_size_ + row.end - row.begin + 1, narrowed_size_ == 1 ? 0 : narrowed_size_);
  // The reader looks at the byte before a row's end, which for an empty first row is this one.
  copy[0] = '\0';
  uint32_t* out = open_run(narrowed_size_ - 1, false, ends.size());
  size_t begin = row.begin;
  for (const uint32_t end : ends) {
    narrowed_size_ += source.copy(copy + narrowed_size_, end - begin, begin);
    *out++ = static_cast<uint32_t>(narrowed_size_);
    copy[narrowed_size_++] = '\0';
    begin = end + dialect_.delimiter.size();
  }
  narrowed_origins_.push_back(static_cast<uint32_t>(row.begin));
  add_rows(1, row.next);
}

// Continues the last run if the next row follows it directly. Returns where that row's separators go.
uint32_t* RowIndex::open_run(size_t separator_before, bool may_end_in_return, size_t room) {
  separators_.reserve(separator_count_ + room + 1, separator_count_);
  may_end_in_return &= dialect_.row_delimiter.empty();
  if (runs_.empty() || runs_.back().next != next_ || runs_.back().may_end_in_return != may_end_in_return) {
    const size_t first_row = runs_.empty() ? 0 : runs_.back().first_row + runs_.back().row_count;
    runs_.push_back({separator_count_, first_row, 0, next_, may_end_in_return});
    separators_[separator_count_++] = static_cast<uint32_t>(separator_before);
  }
  return separators_.data() + separator_count_;
}

void RowIndex::add_rows(size_t count, size_t next) {
  Run& run = runs_.back();
  run.row_count += count;
  run.next = next_ = next;
  separator_count_ += count * rules_.field_count;
  if (run.row_count != 0) return;
  --separator_count_;
  runs_.pop_back();
}

size_t RowIndex::row_begin(const Run& run, size_t row) const {
  if (row == run.row_count) return run.next;
  return is_narrow_ ? separators(run)[row * rules_.field_count] + 1 : narrowed_origins_[run.first_row + row];
}

size_t RowIndex::cut_at(size_t position) {
  std::erase_if(faults_, [position](const ParsedRow& fault) { return fault.next > position; });
  while (!runs_.empty() && runs_.back().next > position) {
    Run& run = runs_.back();
    const size_t last_begin = row_begin(run, run.row_count - 1);
    run.next = last_begin;
    if (--run.row_count == 0) runs_.pop_back();
    if (last_begin <= position) return last_begin;
  }
  return position;
}

}  // namespace usql::rt

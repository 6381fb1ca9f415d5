// The rows of one morsel: where their fields are, and which lines are malformed.
#pragma once

#include "runtime/formats/text/kernels.h"
#include "runtime/formats/text/row_parser.h"
#include "runtime/io/window.h"

namespace usql::rt {

class RowIndex {
 public:
  // Good rows with nothing between them: one TextBatch.
  struct Run {
    size_t first_separator;
    size_t first_row;
    size_t row_count;
    size_t next;  // The position after its last row.
    bool may_end_in_return;
  };

  RowIndex(const Dialect& dialect, const TextKernels& kernels);

  // Indexes the rows that start in [begin, end), loading more where the last one needs it, up to the first fault that
  // fails the job. If `begin` is a guess, this may move it past some malformed lines, or give up and return false.
  bool build(TextWindow& window, size_t begin, size_t end, bool is_guess);

  size_t begin() const { return begin_; }
  // Where the row after the last one starts.
  size_t next() const { return next_; }
  const std::vector<Run>& runs() const { return runs_; }
  const std::vector<ParsedRow>& faults() const { return faults_; }
  bool ends_in_failure() const { return !faults_.empty() && is_fatal(faults_.back().kind); }

  // What the separators refer to: the window, or a copy of the rows in which each separator is one byte.
  const char* text() const { return is_narrow_ ? window_->text().data() : narrowed_.data(); }
  const uint32_t* separators(const Run& run) const { return separators_.data() + run.first_separator; }
  // The position in the window where a row of the run starts; for the row count, where the run ends.
  size_t row_begin(const Run& run, size_t row) const;

  // Forgets the rows and faults that do not end before `position`. Returns where the first such row starts, if that
  // is not after `position`, and else `position`.
  size_t cut_at(size_t position);

 private:
  bool is_fatal(RowKind kind) const { return kind == RowKind::kTooLong || !dialect_.has(kSilent); }
  void index_regular(size_t end);
  void add_parsed(const ParsedRow& row);
  uint32_t* open_run(size_t separator_before, bool may_end_in_return, size_t room);
  void add_rows(size_t count, size_t next);

  const Dialect& dialect_;
  const TextKernels& kernels_;
  const IndexRules rules_;
  const bool is_narrow_;
  RowParser parser_;

  const TextWindow* window_ = nullptr;
  size_t begin_ = 0;
  size_t next_ = 0;
  Buffer<uint32_t> separators_;
  size_t separator_count_ = 0;
  std::vector<Run> runs_;
  std::vector<ParsedRow> faults_;
  Buffer<> narrowed_;
  size_t narrowed_size_ = 0;
  std::vector<uint32_t> narrowed_origins_;
};

}  // namespace usql::rt

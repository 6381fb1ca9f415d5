// Morsels, and the fields that the inlined reader leaves alone.
#include "runtime/formats/text/morsel_reader.h"

#include "runtime/formats/text/convert.h"
#include "runtime/formats/text/scalars.h"
#include "runtime/formats/text/slow_paths.h"
#include "runtime/io/rejects.h"
#include "runtime/io/utf8.h"
#include "runtime/job/job.h"

namespace usql::rt {
namespace {

// Read past a morsel's end, so that its last row is usually there too.
constexpr size_t kOverhang = 1024;
constexpr size_t kCountingStep = size_t{256} << 10;

// Lines are counted only for a message, by reading the file again.
uint64_t line_at(const InputFile& file, const Dialect& dialect, uint64_t offset) {
  const std::unique_ptr<Input> input = open_input(file, dialect.encoding);
  TextWindow window;
  uint64_t line = 1;
  for (uint64_t done = 0; done < offset; done += kCountingStep) {
    const size_t size = std::min<uint64_t>(kCountingStep, offset - done);
    window.load(*input, done, size + 1);
    line += dialect.count_lines(window.text(), TextWindow::kFront,
                                std::min(TextWindow::kFront + size, window.text().size()));
    input->forget_before(done + size - std::min<uint64_t>(done + size, TextWindow::kFront));
  }
  return line;
}

char unescaped(char c) { return c == 'n' ? '\n' : c == 'r' ? '\r' : c == 't' ? '\t' : c; }

char* halve_quotes(String text, char* out) {
  size_t from = 0;
  for (size_t base = 0; base < text.size; base += block::kSize) {
    for (uint32_t quotes = block::equal(text.data + base, '"') & block::first(text.size - base); quotes != 0;
         quotes &= quotes - 1) {
      const size_t end = base + static_cast<size_t>(std::countr_zero(quotes)) + 1;
      if (end <= from) continue;
      out = copy_padded(out, text.data + from, end - from);
      from = end + 1;
    }
  }
  return from < text.size ? copy_padded(out, text.data + from, text.size - from) : out;
}

}  // namespace

TextContext::TextContext(Worker& worker, const Dialect& dialect, const TextKernels& kernels, const Pipeline& pipeline)
    : worker_(worker),
      dialect_(dialect),
      kernels_(kernels),
      pipeline_(pipeline),
      keeps_rejects_(dialect.has(kSilent) && worker.job->rejects().are_kept()),
      index_(dialect, kernels) {}

bool TextContext::read_morsel(const InputFile& file, Input* shared, uint64_t number, Handover& handover) {
  HandoverGuard guard(handover, number);
  if (std::exchange(file_, &file) != &file) input_.reset();
  if (shared == nullptr && input_ == nullptr) input_ = open_input(file, dialect_.encoding);
  Input& input = shared != nullptr ? *shared : *input_;
  const size_t size = worker_.job->options().morsel_size;
  const size_t end = TextWindow::kFront + size;
  window_.load(input, number * size, size + kOverhang);
  const bool has_more = window_.text().size() > end;
  const bool has_guess = number != 0 && index_.build(window_, find_line_start(TextWindow::kFront), end, true);

  guard.wait();
  // An earlier morsel's error will be the job's.
  if (handover.has_failed) return false;
  if (handover.guess != nullptr) handover.start_by_guess(window_.offset_of(index_.begin()), 0);
  if (number == 0) {
    const bool has_mark = window_.text().substr(TextWindow::kFront).starts_with(kByteOrderMark);
    handover.next_row = has_mark ? kByteOrderMark.size() : 0;
    handover.lines_to_skip = dialect_.skipped_lines;
  }
  const size_t begin = window_.position_of(handover.next_row);
  const bool has_rows = begin < std::min(end, window_.text().size());
  if (has_rows) {
    settle_start(end, has_guess, handover);
    first_line_ = handover.line;
    if (keeps_rejects_) handover.line += dialect_.count_lines(window_.text(), begin, index_.next());
  }
  input.forget_before(window_.offset_of(std::max(size, TextWindow::kFront)));
  guard.pass();

  if (has_rows) consume(begin);
  return has_more;
}

size_t TextContext::find_line_start(size_t from) const {
  const std::string_view text = window_.text();
  const size_t reach = std::max<size_t>(dialect_.row_delimiter.size(), 1);
  const size_t row_end = dialect_.find_row_end(text, std::min(from - reach, text.size()));
  return row_end + dialect_.row_end_size(text.substr(row_end));
}

void TextContext::settle_start(size_t end, bool has_guess, Handover& handover) {
  const size_t begin = skip_lines(window_.position_of(handover.next_row), end, handover.lines_to_skip);
  if (!has_guess || index_.begin() != begin) index_.build(window_, begin, end, false);
  handover.next_row = window_.offset_of(index_.next());
  handover.has_failed = index_.ends_in_failure();
}

// Skips those of `count` lines that start before `end`.
size_t TextContext::skip_lines(size_t position, size_t end, uint64_t& count) {
  while (count != 0 && position < std::min(end, window_.text().size())) {
    const std::string_view text = window_.text();
    const size_t row_end = dialect_.find_row_end(text, position);
    if (row_end - position > kLargestRow) {
      const ParsedRow fault{RowKind::kTooLong};
      throw JobError(describe(locate(text.substr(position)), "error", fault_cause(dialect_, fault)));
    }
    if (row_end + 1 >= text.size() && !window_.is_at_end()) {
      window_.extend();
      continue;
    }
    position = row_end + dialect_.row_end_size(text.substr(row_end));
    --count;
  }
  return position;
}

// Rows before a fault still run, so that the first error is the one that a sequential read would meet.
void TextContext::consume(size_t begin) {
  const std::string_view text = window_.text();
  const std::string_view owned = text.substr(begin, index_.next() - begin);
  const bool is_cut = index_.ends_in_failure() && index_.faults().back().kind == RowKind::kTooLong;
  const std::string_view checked = is_cut ? owned.substr(0, index_.faults().back().begin - begin) : owned;
  const size_t invalid =
      begin + (kernels_.is_utf8(checked.data(), checked.size()) ? checked.size() : valid_utf8_prefix(checked));
  const bool is_valid = invalid == begin + checked.size();
  size_t bad_line = is_valid ? 0 : index_.cut_at(invalid);
  run_batches();

  if (!is_valid) {
    const size_t last = bad_line;
    for (size_t line = begin; line <= last;
         line = find_line_start(line + std::max<size_t>(dialect_.row_delimiter.size(), 1))) {
      bad_line = line;
    }
    const BadRow row = locate(text.substr(bad_line, dialect_.find_row_end(text, invalid) - bad_line));
    throw JobError(describe(row, "error", encoding_cause(dialect_, text[invalid]), encoding_advice(dialect_, row)));
  }
  if (index_.ends_in_failure()) {
    const ParsedRow& fault = index_.faults().back();
    const BadRow row = locate(text.substr(fault.begin, fault.end - fault.begin));
    throw JobError(describe(row, "error", fault_cause(dialect_, fault), fault_advice(dialect_, fault, row)));
  }
  worker_.job->rejects().count(index_.faults().size(), std::exchange(nulled_cells_, 0));
  if (keeps_rejects_) report_rejects(begin);
}

void TextContext::run_batches() {
  TextBatch batch{.text = index_.text(), .file_values = file_->values.data(), .context = this};
  batch.has_escapes = !dialect_.escape.empty() && window_.text().contains(dialect_.escape);
  batch.null_escape_size = dialect_.null_escape ? static_cast<uint32_t>(dialect_.null_escape->size()) : UINT32_MAX;
  for (const RowIndex::Run& run : index_.runs()) {
    run_ = &run;
    batch.separators = index_.separators(run);
    batch.row_count = run.row_count;
    batch.dropped_before_row_end = run.may_end_in_return ? '\r' : kNoByte;
    pipeline_.run(worker_, &batch, this);
  }
}

void TextContext::report_rejects(size_t begin) {
  const std::string_view text = window_.text();
  for (const ParsedRow& fault : index_.faults()) {
    rejects_.emplace(fault.begin, Reject{"row dropped: " + fault_cause(dialect_, fault),
                                         std::string(text.substr(fault.begin, fault.end - fault.begin))});
  }
  uint64_t line = first_line_;
  for (const auto& [position, reject] : rejects_) {
    line += dialect_.count_lines(text, std::exchange(begin, position), position);
    worker_.job->rejects().keep(worker_, printable(file_->path, 4096), line, reject.reason, reject.text);
  }
  rejects_.clear();
}

const void* TextContext::read_field(const uint32_t* separators, uint32_t size, uint32_t column_index) {
  const Column& column = dialect_.columns[column_index];
  const std::string_view raw(index_.text() + separators[0] + 1, size);
  const bool is_quoted = dialect_.has(kQuoting) && raw.starts_with('"');
  bool is_null = raw.empty() &&
                 (column.type != ScalarType::kString || (dialect_.has(kEmptyStringIsNull) && dialect_.has(kQuoting)));
  if (dialect_.null_escape)
    is_null |= is_quoted ? dialect_.null_escape->empty() && size == 2 : raw == *dialect_.null_escape;
  if (is_null)
    return column.nullable != 0 || is_reference(column.type) ? nullptr : reject_field(separators, column, {});

  const String field = decode_field(is_quoted ? raw.substr(1, size - 2) : raw, is_quoted);
  if (convert_text(column.type, field, dialect_.has(kCharAsString), worker_.row_arena, &value_)) return &value_;
  return reject_field(separators, column, field);
}

// Undoes doubled quotes and escapes.
String TextContext::decode_field(std::string_view raw, bool is_quoted) {
  const String whole{raw.data(), raw.size()};
  const std::string& escape = dialect_.escape;
  const bool has_escape = !escape.empty() && find(whole, escape.front()) != kNotFound;
  if (!has_escape && (!is_quoted || find(whole, '"') == kNotFound)) return whole;
  return write_string(worker_.row_arena, raw.size(), [&](char* out) {
    if (!has_escape) return halve_quotes(whole, out);
    for (size_t at = 0; at < raw.size();) {
      if (raw.substr(at).starts_with(escape)) {
        at += escape.size();
        if (at == raw.size() || (is_quoted && raw[at] == '"')) continue;
        *out++ = raw[at] == escape.front() ? raw[at] : unescaped(raw[at]);
        ++at;
      } else {
        *out++ = raw[at];
        at += is_quoted && raw[at] == '"' ? 2 : 1;
      }
    }
    return out;
  });
}

const void* TextContext::reject_field(const uint32_t* separators, const Column& column, String field) {
  const std::string_view text =
      row_text(static_cast<size_t>(separators - index_.separators(*run_)) / dialect_.columns.size());
  if (!dialect_.has(kSilent) || (column.nullable == 0 && !is_reference(column.type))) {
    const BadRow row = locate(text);
    throw JobError(describe(row, "error", field_cause(column, field), field_advice(dialect_, column, field, row)));
  }
  ++nulled_cells_;
  if (keeps_rejects_) {
    const auto position = static_cast<size_t>(text.data() - window_.text().data());
    rejects_.emplace(position, Reject{"cell nulled: " + field_cause(column, field), std::string(text)});
  }
  return nullptr;
}

std::string TextContext::describe_row(uint32_t row) const {
  return row < run_->row_count ? '\n' + describe(locate(row_text(row)), "note", "in this row") : "";
}

std::string_view TextContext::row_text(size_t row) const {
  const size_t begin = index_.row_begin(*run_, row);
  std::string_view text = window_.text().substr(begin, index_.row_begin(*run_, row + 1) - begin);
  for (size_t size = std::min<size_t>(text.size(), 4); size != 0; --size) {
    if (dialect_.row_end_size(text.substr(text.size() - size)) == size) return text.substr(0, text.size() - size);
  }
  return text;
}

// `text` lies in the window.
BadRow TextContext::locate(std::string_view text) const {
  const auto position = static_cast<size_t>(text.data() - window_.text().data());
  return {file_->path, line_at(*file_, dialect_, window_.offset_of(position)), text};
}

const void* read_any_field(const TextBatch* batch, const uint32_t* separators, uint32_t size, uint32_t column) {
  return batch->context->read_field(separators, size, column);
}

}  // namespace usql::rt

// The sink behind a text OUTPUT, and the values that the inlined writer leaves alone.
#include "runtime/formats/text/dialect.h"
#include "runtime/formats/text/slow_paths.h"
#include "runtime/io/ordered_output.h"
#include "runtime/io/utf8.h"
#include "runtime/job/job.h"
#include "stdlib/text/ascii.h"
#include "stdlib/text/bytes.h"
#include "stdlib/time/date_format.h"

namespace usql::rt {
namespace {

// Holds what a morsel usually turns into, and stays in cache until it is written.
constexpr size_t kPieceSize = size_t{384} << 10;
// Each worker has several pieces on their way, so many workers on a small budget get smaller ones.
constexpr size_t kSmallestPiece = size_t{32} << 10;
// The first byte of U+D000 to U+DFFF, among which are the halves of surrogate pairs.
constexpr char kSurrogateLead = '\xED';

char* put(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

TextBuffer::Separator separator(std::string_view text) {
  TextBuffer::Separator result{};
  result.size = static_cast<uint32_t>(text.copy(result.bytes, sizeof result.bytes));
  return result;
}

// How values are spelled.
class TextStyle {
 public:
  TextStyle(const TextOptions& options, const Transcoder* transcoder) : dialect_(options, transcoder) {
    if (dialect_.row_delimiter.empty()) dialect_.row_delimiter = "\r\n";
    if (dialect_.has(kHasDateTimeFormat)) {
      date_format_.emplace(options.date_time_format.is_null() ? "O" : options.date_time_format.view());
    }
    // A string that the inlined writer has let through holds none of these.
    if (dialect_.has(kQuoting)) specials_ += '"';
    if (dialect_.escape.empty()) return;
    specials_ += concat("\r\n", dialect_.escape.front());
    if (!dialect_.has(kQuoting)) specials_ += concat(dialect_.delimiter.front(), dialect_.row_delimiter.front());
  }

  const Dialect& dialect() const { return dialect_; }
  const std::optional<DateFormat>& date_format() const { return date_format_; }

  std::string header() const {
    std::string row;
    Arena arena;
    for (const Column& column : dialect_.columns) {
      const String name = copy(arena, std::string_view(column.name));
      char* begin = arena.allocate(4 * name.size + 2);
      row.append(begin, write(begin, name));
      row += &column == &dialect_.columns.back() ? dialect_.row_delimiter : dialect_.delimiter;
    }
    return row;
  }

  char* write(char* out, String text) const {
    const std::string_view quote = dialect_.has(kQuoting) ? "\"" : "";
    out = put(out, quote);
    while (true) {
      const size_t plain = block::scan(text.size, [&](size_t offset) {
        uint32_t mask = block::equal(text.data + offset, kSurrogateLead);
        for (const char special : specials_) mask |= block::equal(text.data + offset, special);
        return mask;
      });
      out = copy_padded(out, text.data, plain);
      if (plain == text.size) return put(out, quote);
      text = slice(text, plain);
      const size_t size = first_character(text.view()).size;
      if (size == 0) {
        fail(
            "a string to be written holds half of a surrogate pair, as Substring can leave, or bytes that are not "
            "UTF-8");
      }
      out = write_special(out, text.view().substr(0, size));
      text = slice(text, size);
    }
  }

 private:
  char* write_special(char* out, std::string_view character) const {
    const bool is_quoted = dialect_.has(kQuoting);
    if (is_quoted && character == "\"") return put(out, "\"\"");
    if (dialect_.escape.empty()) return put(out, character);
    const bool is_delimiter = !is_quoted && (character == dialect_.delimiter || character == dialect_.row_delimiter);
    if (character == "\n" || character == "\r" || (is_delimiter && character == "\t")) {
      return put(put(out, dialect_.escape), character == "\n" ? "n" : character == "\r" ? "r" : "t");
    }
    return put(is_delimiter || character == dialect_.escape ? put(out, dialect_.escape) : out, character);
  }

  Dialect dialect_;
  std::optional<DateFormat> date_format_;
  std::string specials_;
};

}  // namespace

class alignas(64) TextWriter {
 public:
  TextWriter(Worker& worker, TextBuffer& buffer, const TextStyle& style, OrderedOutput& output)
      : worker_(worker), buffer_(buffer), style_(style), output_(output) {}

  const TextStyle& style() const { return style_; }

  void route(const Slot* values) {
    NamedFile* file = output_.destination().route(worker_, values);
    if (file == file_) return;
    file_ = file;
    piece_.segments.emplace_back(used(), file);
  }

  char* make_room(size_t size) {
    hand_over(false);
    const size_t share = worker_.job->memory().own_output_limit();
    buffer_.cursor = piece_.bytes.reserve(std::max(size, std::clamp(share, kSmallestPiece, kPieceSize)));
    buffer_.limit = buffer_.cursor + piece_.bytes.capacity();
    return buffer_.cursor;
  }

  void hand_over(bool ends_task) {
    piece_.size = used();
    output_.hand_over(worker_, piece_, ends_task);
    buffer_.cursor = buffer_.limit = nullptr;
    // A row may have been routed already.
    piece_.segments.clear();
    if (file_ != nullptr) piece_.segments.push_back({0, file_});
  }

  void release() { piece_ = {}; }

 private:
  size_t used() const {
    return buffer_.cursor == nullptr ? 0 : static_cast<size_t>(buffer_.cursor - piece_.bytes.data());
  }

  Worker& worker_;
  TextBuffer& buffer_;
  const TextStyle& style_;
  OrderedOutput& output_;
  Piece piece_;
  NamedFile* file_ = nullptr;
};

namespace {

class TextOutput final : public OrderedOutput {
 public:
  TextOutput(Job& job, std::unique_ptr<Destination> destination, TextStyle style, uint64_t locals_offset)
      : OrderedOutput(job, std::move(destination)), style_(std::move(style)) {
    const Dialect& dialect = style_.dialect();
    writers_.reserve(job.worker_count());
    for (size_t index = 0; index < job.worker_count(); ++index) {
      auto& buffer = job.worker(index).local<TextBuffer>(locals_offset);
      buffer = {.writer = &writers_.emplace_back(job.worker(index), buffer, style_, *this),
                .delimiter = separator(dialect.delimiter),
                .row_end = separator(dialect.row_delimiter),
                .null_escape_size = static_cast<uint32_t>(dialect.null_escape.value_or("").size()),
                .date_time_size = static_cast<uint32_t>(style_.date_format() ? style_.date_format()->max_size() : 0)};
    }
  }

  void end_task(Worker& worker) override { writers_[worker.index].hand_over(true); }

  Pipeline* close() override {
    for (TextWriter& writer : writers_) writer.release();
    return OrderedOutput::close();
  }

 private:
  TextStyle style_;
  std::vector<TextWriter> writers_;
};

}  // namespace

char* write_any_string(const TextBuffer* buffer, char* out, const char* data, size_t size) {
  return buffer->writer->style().write(out, {data, size});
}

char* write_character(const TextBuffer* buffer, char* out, char16_t value) {
  std::string text;
  append_character(text, value);
  char padded[4 + kPadding] = {};
  return write_any_string(buffer, out, padded, text.copy(padded, text.size()));
}

char* write_hex(char* out, const char* data, size_t size) {
  for (const char byte : std::string_view(data, size)) {
    *out++ = ascii::hex_digit(static_cast<uint8_t>(byte) >> 4, true);
    *out++ = ascii::hex_digit(static_cast<uint8_t>(byte), true);
  }
  return out;
}

char* write_formatted_date(const TextBuffer* buffer, char* out, DateTime value) {
  return buffer->writer->style().date_format()->write(out, value);
}

char* write_null_escape(const TextBuffer* buffer, char* out) {
  const std::optional<std::string>& text = buffer->writer->style().dialect().null_escape;
  return text ? put(out, *text) : out;
}

char* make_text_room(TextBuffer* buffer, uint64_t size) { return buffer->writer->make_room(size); }

void usql_text_route(TextBuffer* buffer, const Slot* path_values) { buffer->writer->route(path_values); }

Sink* usql_text_output(Job* job, const OutputFiles* files, const TextOptions* options, const Transcoder* transcoder,
                       uint64_t locals_offset) {
  job->worker(0).site = files->site;
  // The parameters of an output that is not written may never have been worked out.
  const TextOptions unused{
      .delimiter = ',', .escape_character = -1, .column_count = options->column_count, .columns = options->columns};
  TextStyle style(files->enabled != 0 ? *options : unused, transcoder);
  auto destination =
      open_destination(*job, *files, style.dialect().encoding, options->output_header != 0 ? style.header() : "");
  return &job->add<TextOutput>(*job, std::move(destination), std::move(style), locals_offset);
}

}  // namespace usql::rt

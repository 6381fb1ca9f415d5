// The test harness of the runtime.
#include "tests/runtime/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <set>

#include "runtime/io/file.h"
#include "stdlib/text/bytes.h"

namespace usql::rt::testing {
namespace {

constexpr Site kSites[] = {{0, 0}, {10, 1}, {20, 2}, {30, 3}};

const std::function<void(Job*)>* current_start = nullptr;
std::vector<Body> bodies;

template <size_t... kIndex>
constexpr std::array<PipelineFunction, sizeof...(kIndex)> entry_points(std::index_sequence<kIndex...>) {
  return {[](WorkerState* worker, const void* batch) { bodies[kIndex](worker, batch); }...};
}

}  // namespace

Sandbox::Sandbox()
    : program{.script_name = "job.usql",
              .cpu = "x86-64",
              .cpu_features = "",
              .files_help = "",
              .start = [](Job* job, WorkerState*) { (*current_start)(job); },
              .locals_size = kLocalsSize,
              .site_count = std::size(kSites),
              .sites = kSites} {}

std::optional<std::string> Sandbox::read(const std::string& name) const {
  const File file = File::try_open(path(name), 0);
  return file.is_open() ? std::optional(file.read_all()) : std::nullopt;
}

std::string Sandbox::listing() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
    names.insert(entry.path().string().substr(path().size()));
  }
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  return text;
}

Outcome Sandbox::run(const std::function<void(Job*)>& start, const Flags& flags) const {
  current_start = &start;
  bodies.clear();
  Flags words{"job", "--data-root", path(), "--temp-dir", path()};
  words.append_range(flags);
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());

  const File captured(memfd_create("messages", 0), "messages");
  const File saved(dup(STDERR_FILENO), "stderr");
  dup2(captured.descriptor(), STDERR_FILENO);
  const int status = usql_run_job(static_cast<int>(argv.size()), argv.data(), &program);
  dup2(saved.descriptor(), STDERR_FILENO);
  return {status, captured.read_all()};
}

Pipeline* pipeline(Job* job, Body body, const std::vector<Sink*>& sinks) {
  Pipeline* result = usql_pipeline(job, entry_points(std::make_index_sequence<8>()).at(bodies.size()), 1);
  bodies.push_back(std::move(body));
  for (Sink* sink : sinks) usql_pipeline_feeds(result, sink);
  return result;
}

String lasting(std::string_view text) {
  static std::mutex mutex;
  static Arena arena;
  const std::lock_guard lock(mutex);
  return usql::copy(arena, text);
}

TextOptions TextFormat::options() const {
  const auto text = [](const char* value) { return value == nullptr ? String{} : lasting(value); };
  return {.row_delimiter = text(row_delimiter),
          .null_escape = text(null_escape),
          .delimiter = delimiter,
          .escape_character = escape,
          .skip_first_rows = skip,
          .code_page = code_page,
          .flags = flags | (null_escape != nullptr ? kHasNullEscape : 0U) | (escape >= 0 ? kHasEscapeCharacter : 0U),
          .output_header = header,
          .column_count = columns.size(),
          .columns = columns.data()};
}

uint32_t TextFormat::field_flags(size_t column) const {
  return flags | (null_escape != nullptr ? kHasNullEscape : 0U) | (escape >= 0 ? kHasEscapeCharacter : 0U) |
         (columns[column].nullable != 0 ? kNullableField : 0U) | (column + 1 == columns.size() ? kLastField : 0U);
}

std::vector<Column> string_columns(size_t count) {
  return std::vector<Column>(count, {"text", ScalarType::kString, 0});
}

void scan(Job* job, const std::string& path, const TextFormat& format, RowBody body, const std::vector<Sink*>& sinks,
          InputFiles files) {
  const auto read_rows = [format, body](WorkerState* worker, const void* rows) {
    const auto* batch = static_cast<const TextBatch*>(rows);
    Row row(format.columns.size());
    const uint32_t* separators = batch->separators;
    for (uint32_t index = 0; index < batch->row_count; ++index) {
      worker->row = index;
      for (uint32_t column = 0; column < row.size(); ++column) {
        Slot value;
        const bool is_present = usql_text_read(worker, batch, batch->text, separators++, column,
                                               format.columns[column].type, format.field_flags(column), &value);
        row[column] = is_present ? std::optional(value) : std::nullopt;
      }
      body(worker, row, batch->file_values);
    }
  };
  const String padded = lasting(path);
  files.path_count = files.site = files.enabled = 1;
  files.paths = &padded;
  const TextOptions options = format.options();
  usql_text_scan(job, &files, &options, format.transcoder(), pipeline(job, read_rows, sinks));
}

Sink* output(Job* job, const std::string& path, const TextFormat& format, uint64_t offset,
             const std::vector<Column>& path_columns) {
  const OutputFiles files{lasting(path), path_columns.size(), path_columns.data(), 2, 1};
  const TextOptions options = format.options();
  return usql_text_output(job, &files, &options, format.transcoder(), offset);
}

void write_row(TextBuffer* buffer, const TextFormat& format, const Row& row) {
  uint64_t bound = 0;
  for (size_t column = 0; column < row.size(); ++column) {
    const Slot value = row[column].value_or(Slot{});
    bound += usql_text_bound(buffer, format.columns[column].type, format.field_flags(column), &value);
  }
  char* out = usql_text_reserve(buffer, bound);
  for (size_t column = 0; column < row.size(); ++column) {
    const Slot value = row[column].value_or(Slot{});
    out = usql_text_write(buffer, out, format.columns[column].type, format.field_flags(column), !row[column], &value);
  }
  buffer->cursor = out;
}

Outcome copy(const Sandbox& box, const std::string& from, const TextFormat& in, const std::string& to,
             const TextFormat& out, const Flags& flags) {
  const auto write = [&out](WorkerState* worker, const Row& row, const Slot*) {
    write_row(local<TextBuffer>(worker, 0), out, row);
  };
  return box.run([&](Job* job) { scan(job, from, in, write, {output(job, to, out, 0)}); }, flags);
}

}  // namespace usql::rt::testing

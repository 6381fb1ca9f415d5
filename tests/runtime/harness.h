// Runs jobs whose `start` function and pipelines are lambdas, in place of generated code.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/text.h"
#include "tests/support/scratch_folder.h"

namespace usql::rt::testing {

using Flags = std::vector<std::string>;
using Body = std::function<void(WorkerState* worker, const void* batch)>;

struct Outcome {
  int status;
  std::string messages;

  bool says(std::string_view part) const { return messages.contains(part); }
};

// A data root that is removed afterwards.
class Sandbox : public test::ScratchFolder {
 public:
  Sandbox();

  std::optional<std::string> read(const std::string& name) const;
  // Every file and folder, hidden ones too, in order and separated by blanks.
  std::string listing() const;

  Outcome run(const std::function<void(Job*)>& start, const Flags& flags = {}) const;

  // Site n is at line 10 * n. There are kLocalsSize bytes of locals.
  Program program;
  static constexpr uint64_t kLocalsSize = 64 << 10;
};

// At most 8 in a job.
Pipeline* pipeline(Job* job, Body body, const std::vector<Sink*>& sinks = {});

template <class Part>
Part* local(WorkerState* worker, uint64_t offset) {
  return reinterpret_cast<Part*>(worker->locals + offset);
}

// A padded copy that lasts as long as the test program.
String lasting(std::string_view text);

struct TextFormat {
  std::vector<Column> columns;
  uint32_t flags = kQuoting;
  char16_t delimiter = ',';
  const char* row_delimiter = nullptr;
  int32_t escape = -1;
  const char* null_escape = nullptr;
  int32_t skip = 0;
  int32_t code_page = 65001;
  bool header = false;

  TextOptions options() const;
  const Transcoder* transcoder() const { return code_page == 65001 ? nullptr : usql_icu_transcoder(); }
  uint32_t field_flags(size_t column) const;
};

std::vector<Column> string_columns(size_t count);

// A value for each column; nothing for null.
using Row = std::vector<std::optional<Slot>>;
using RowBody = std::function<void(WorkerState* worker, const Row& row, const Slot* file_values)>;

void scan(Job* job, const std::string& path, const TextFormat& format, RowBody body, const std::vector<Sink*>& sinks,
          InputFiles files = {});
Sink* output(Job* job, const std::string& path, const TextFormat& format, uint64_t offset,
             const std::vector<Column>& path_columns = {});
void write_row(TextBuffer* buffer, const TextFormat& format, const Row& row);

// A job that reads every column of `from` and writes it to `to`.
Outcome copy(const Sandbox& box, const std::string& from, const TextFormat& in, const std::string& to,
             const TextFormat& out, const Flags& flags = {});

}  // namespace usql::rt::testing

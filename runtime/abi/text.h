// Delimited text, as generated code reads and writes it.
#pragma once

#include "runtime/abi/files.h"

namespace usql::rt {

// The parameters of Extractors.Text and Outputters.Text, settled when the job starts.
struct TextOptions {
  String row_delimiter;
  String null_escape;
  String date_time_format;
  uint32_t delimiter;        // A UTF-16 unit.
  int32_t escape_character;  // -1 for none.
  int32_t skip_first_rows;
  int32_t code_page;  // 65001 is UTF-8.
  uint32_t flags;     // TextFlags.
  uint32_t output_header;
  uint64_t column_count;
  const Column* columns;
};

// What is known of an extractor or outputter when compiling, so that its tests fold away.
enum TextFlags : uint32_t {
  kQuoting = 1,
  kSilent = 2,
  kHasNullEscape = 4,
  kHasEscapeCharacter = 8,
  kCharAsString = 16,
  kEmptyStringIsNull = 32,
  kHasDateTimeFormat = 64,
  // These describe one field.
  kNullableField = 128,
  kLastField = 256,
};

// Rows that each have the declared number of fields, N. Field f of row r lies between the offsets
// `separators[r * N + f]` and `separators[r * N + f + 1]` of `text`, both excluded.
struct TextBatch {
  const char* text;
  const uint32_t* separators;
  uint64_t row_count;
  const Slot* file_values;  // One for each of InputFiles::columns.
  class TextContext* context;
  // The rest is the runtime's own. A row's last separator may be the LF of a CR LF: its last field then ends one
  // byte earlier. This is CR where that can be so, and otherwise a byte that UTF-8 never holds.
  char dropped_before_row_end;
  bool has_escapes;
  uint32_t null_escape_size;
};

// One worker's pending output, in its locals.
struct TextBuffer {
  char* cursor;
  char* limit;
  class TextWriter* writer;
  // The rest is the runtime's own. All of TextBuffer is set on every worker when usql_text_output returns.
  struct Separator {
    char bytes[4];
    uint32_t size;
  };
  Separator delimiter;
  Separator row_end;
  uint32_t null_escape_size;
  uint32_t date_time_size;  // The most that dateTimeFormat can give.
};

// A job links one only if it names such an encoding. Null means UTF-8.
struct Transcoder;

extern "C" {

// For UTF-16, UTF-32 and ASCII; and for any code page.
const Transcoder* usql_unicode_transcoder();
const Transcoder* usql_icu_transcoder();

// Adds a source that gives TextBatches to `pipeline`. It copies what the pointers refer to.
void usql_text_scan(Job* job, const InputFiles* files, const TextOptions* options, const Transcoder* transcoder,
                    Pipeline* pipeline);

// Converts the field between two separators into `*value`, which has the layout of `type`, and returns true; or
// returns false for null. `text` is batch->text; `type` and `flags` are constants. Throws for a bad field.
// `separators` points to the field's own two, that is, to batch->separators + r * N + column.
bool usql_text_read(WorkerState* worker, const TextBatch* batch, const char* text, const uint32_t* separators,
                    uint32_t column, ScalarType type, uint32_t flags, void* value);

// Adds a sink that keeps a TextBuffer at `locals_offset`, and writes rows in the order of their tasks.
Sink* usql_text_output(Job* job, const OutputFiles* files, const TextOptions* options, const Transcoder* transcoder,
                       uint64_t locals_offset);

// A row is written as: for an output named by the data, usql_text_route; usql_text_bound summed over the fields;
// usql_text_reserve; usql_text_write for each field; and a store of the last result to buffer->cursor.
void usql_text_route(TextBuffer* buffer, const Slot* path_values);
// The most that usql_text_write can write, overrun included.
uint64_t usql_text_bound(const TextBuffer* buffer, ScalarType type, uint32_t flags, const void* value);
char* usql_text_reserve(TextBuffer* buffer, uint64_t size);
// Writes a field and the delimiter after it; with kLastField, the row's end. `out` may be any memory.
char* usql_text_write(const TextBuffer* buffer, char* out, ScalarType type, uint32_t flags, bool is_null,
                      const void* value);
// Appends a row that usql_text_write has laid out elsewhere, as before a sort. `row` is padded like a String.
void usql_text_append(TextBuffer* buffer, const char* row, uint64_t size);
}

}  // namespace usql::rt

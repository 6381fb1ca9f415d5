// Every format but delimited text, as generated code reads and writes it: in batches of column arrays.
//
// To add a format, declare in a header that runtime/formats/library.h includes a constructor or factory that gives an
// Extractor* or an Outputter*, and write the stage that this object adds; runtime/formats/columns.h has the parts that
// such stages share. The USING clause is then an ordinary expression, evaluated when the job starts, and the compiler
// knows nothing of the format. Define the factory in a source file, so that only jobs that name it link the format.
#pragma once

#include "runtime/abi/files.h"

namespace usql::rt {

// A column that the file itself holds.
struct Field {
  const char* name;
  const TypeInfo* type;         // Any column type, SQL.ARRAY and SQL.MAP included.
  uint64_t is_used;             // 0 where the script never reads it. Always 1 in an output.
  uint64_t is_only_tested = 0;  // 1 where only RowTests read it.
  uint64_t is_key = 0;          // 1 for the keys of an aggregate that takes KeyCodes from this scan.
};

enum class Relation : uint32_t { kLess, kGreater, kLessEqual, kGreaterEqual, kEqual };

// The pipeline drops every row unless `field RELATION value`, which a null field never satisfies. So a source may skip
// such rows, but need not.
struct Comparison {
  uint64_t field;
  Relation relation;
  ScalarType type;  // Of the value: the field's own without its Nullable, or a wider integer type.
  Slot value;       // Not null.
};

// Some rows of a ColumnBatch, by their indexes, in order.
struct Selection {
  char* const* columns;
  const uint16_t* rows;
  uint64_t count;
};

// A condition on fields that cannot throw. The source must drop the rows that fail it.
struct RowTest {
  // Says in byte i whether the ith row passes, and may write kBatchRows bytes. It reads only the columns of `fields`.
  void (*judge)(WorkerState* worker, const Selection* selection, uint8_t* verdicts);
  uint64_t field_count;
  const uint64_t* fields;
  // If set, the test is only of this filter, and the source may leave it out.
  const struct KeyFilter* filter;
};

// The arrays and the paths last only for the call that is given them. Names, types and values last for the job.
struct ScanRequest {
  InputFiles files;
  uint64_t field_count;
  const Field* fields;
  uint64_t comparison_count;
  const Comparison* comparisons;
  // Only Parquet files and tables are given any. They last for the job.
  uint64_t test_count;
  const RowTest* tests;
  // Roughly how many rows of the scan make one that reaches a join; 0 if none does.
  uint64_t reduction;
};

struct OutputRequest {
  OutputFiles files;
  uint64_t field_count;
  const Field* fields;
  uint64_t locals_offset;  // Of a ColumnBuffer.
};

// Value r of field f lies at `columns[f] + r * fields[f].type->size`, in the layout of stdlib/core/values.h. A null is
// all zero, and the kPadding bytes after a String or byte[] can be read. Values need last only until the batch's
// consumer returns. The column of an unused field may be null.
struct ColumnBatch {
  char* const* columns;
  uint64_t row_count;
  const Slot* file_values;  // In a scan, one for each of InputFiles::columns.
  const uint16_t* rows;     // From a source that takes RowTests: the indexes of the `row_count` rows that have values.
};

// One worker's pending output, in its locals. It is set on every worker when usql_format_output returns.
struct ColumnBuffer {
  ColumnBatch batch;
  Arena* arena;  // For what the values point to.
  uint64_t bytes;
  class ColumnWriter* writer;
};

// What a USING clause gives. Like every object of a script it lives in an Arena, here for the whole job, and so has no
// destructor. A derived type that scripts name takes USQL_BASE with one of these two names.
struct USQL_TYPE("Microsoft.Analytics.Interfaces.IExtractor") Extractor {
  // Adds a Source that gives ColumnBatches to `pipeline`, in the order of the files. Never called for an input that is
  // not enabled. A std::exception is reported at the EXTRACT.
  virtual void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const = 0;
};

struct USQL_TYPE("Microsoft.Analytics.Interfaces.IOutputter") Outputter {
  // Adds a ColumnOutput. Never called for an output that is not enabled.
  virtual Sink& add_output(Job& job, const OutputRequest& request) const = 0;
};

// A ColumnBuffer is emptied once it has so many rows, or its values point to so many bytes.
inline constexpr uint64_t kBatchRows = 1024;

// Rows with one code have equal keys. For each code, the aggregate notes where its group is. So it seldom reads a key,
// and those stay in their dictionaries.
struct KeyCodes {
  struct Dictionary {
    const char* values;
    const uint32_t* indexes;  // By row.
  };

  const Dictionary* dictionaries;  // By field.
  uint32_t* entries;  // An offset from GroupTable::entries; the scan sets it to 0 when the code's meaning changes.
  uint16_t codes[kBatchRows];
};
inline constexpr uint64_t kBatchBytes = uint64_t{256} << 10;

extern "C" {

// Where a key of a row is, if the field's column has it at `usual`.
const char* usql_columns_find_key(const WorkerState* worker, uint64_t field, uint64_t row, uint64_t size,
                                  const char* usual);

void usql_format_scan(Job* job, const Extractor* extractor, const ScanRequest* request, Pipeline* pipeline);
Sink* usql_format_output(Job* job, const Outputter* outputter, const OutputRequest* request);

// A row is written as: for an output named by the data, usql_columns_route; a store of each value at index
// batch.row_count, with one of the two `keep` calls for a value that holds a pointer; and usql_columns_end_row.
void usql_columns_route(ColumnBuffer* buffer, const Slot* path_values);
void usql_columns_keep_bytes(ColumnBuffer* buffer, String* bytes);
void usql_columns_keep(ColumnBuffer* buffer, const TypeInfo* type, void* value);
void usql_columns_end_row(ColumnBuffer* buffer);
// For usql_columns_end_row.
void usql_columns_flush(ColumnBuffer* buffer);
}

}  // namespace usql::rt

// The job, as generated code sees it. The headers of this folder are the whole interface between the two.
//
// A job is a graph of stages joined by pipelines. A stage (a scan, a join, a sort) is ordinary C++; it hands
// batches of rows to one generated pipeline function, which writes rows into the sinks of later stages. The
// generated `start` function evaluates variables and paths, then describes the graph through these calls.
//
// Functions here take only scalars and pointers. Those marked USQL_INLINE are also compiled to bitcode and inlined.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stdlib/core/generics.h"
#include "stdlib/core/memo.h"

namespace usql::rt {

class Job;
class Pipeline;
class Sink;

// The part of a worker thread that generated code touches.
struct WorkerState {
  // Generated code releases what a row allocated here before it takes the next row.
  Arena row_arena;
  // For values computed once: variables and constant expressions. It lasts as long as the job.
  Arena lasting_arena;
  // Program::locals_size zeroed bytes, aligned to 64. Each sink is told the offset of its own part.
  char* locals = nullptr;
  // Set before anything that can throw: an index into Program::sites, and the row's index in a scan's batch.
  uint32_t site = 0;
  uint32_t row = 0;
  // Tasks are numbered in input order across the whole job. Generated code counts rows from `sequence`, which is
  // the task's number shifted left by 32, to break ties in a sort.
  uint64_t sequence = 0;
  // Of the batch that a scan of columns is giving, if it has any.
  const struct KeyCodes* key_codes = nullptr;
};

// `batch` points to the batch type of the stage that calls it.
using PipelineFunction = void (*)(WorkerState* worker, const void* batch);

// The column types that text can hold.
enum class ScalarType : uint32_t {
  kBool,
  kByte,
  kSByte,
  kShort,
  kUShort,
  kInt,
  kUInt,
  kLong,
  kULong,
  kFloat,
  kDouble,
  kDecimal,
  kChar,
  kDateTime,
  kGuid,
  kString,
  kBytes,
};

struct Column {
  const char* name;
  ScalarType type;
  uint32_t nullable;  // 1 where the value is a Nullable<T>.
};

// A place in the script. Site 0 is no place.
struct Site {
  uint32_t line;
  uint32_t column;
  uint32_t source;       // An index into Program::source_names. The script is 0.
  uint32_t operator_id;  // The plan's operators count from 1; 0 is the job's start.
};

// A DECLARE EXTERNAL variable. The runtime reads --param into `value` and sets `given` before `start` runs.
struct Parameter {
  Column column;
  const char* default_text;  // For --help.
  const char* built_value;   // What `usqlc build --param` gave, or null.
  Slot* value;
  bool* given;
};

struct Program {
  const char* script_name;
  const char* cpu;           // As given to --cpu.
  const char* cpu_features;  // What generated code needs of the processor, as "avx2,bmi2,fma".
  const char* files_help;    // The inputs and outputs, one a line, for --help.
  void (*start)(Job* job, WorkerState* worker);
  uint64_t locals_size;
  uint64_t memo_count;  // `locals` starts with this many Memoized pointers.
  uint64_t site_count;
  const Site* sites;
  uint64_t parameter_count;
  const Parameter* parameters;
  uint64_t single_worker;  // 1 where code-behind can reach a writable global.
  uint64_t has_code_behind;
  const char* const* source_names;
  // The sources and the plan, as the JSON of a profile in which nothing has run.
  const char* description;
  uint64_t row_counts_offset;  // In `locals`: for each operator id, a uint64_t that counts the rows that it gave.
};

inline const char* source_name(const Program& program, const Site& site) {
  return site.source == 0 ? program.script_name : program.source_names[site.source];
}

enum class FileFact : uint32_t { kExists, kLength, kCreated, kModified };

extern "C" {

// The body of a job's `main`: flags, `start`, the graph, the commit. Returns the exit status.
int usql_run_job(int argc, char** argv, const Program* program);

// The stages and files that are added from now on belong to the operator at `site`.
void usql_begin_operator(Job* job, uint32_t site);

// `site` is where the pipeline's source stands in the script.
Pipeline* usql_pipeline(Job* job, PipelineFunction function, uint32_t site);
// Several pipelines may feed one sink. It closes when the last of them has finished.
void usql_pipeline_feeds(Pipeline* pipeline, Sink* sink);

// A source that calls `pipeline` once, with a null batch.
void usql_single_row(Job* job, Pipeline* pipeline);

// FILE.EXISTS and its kin. Returns whether `path` is a file; `value` gets bytes or DateTime bits.
bool usql_file_fact(Job* job, const String* path, FileFact fact, int64_t* value);
// RAISE. An error does not return.
void usql_raise(Job* job, const String* message, bool is_error, uint32_t site);

// Generated code counts down the rows of a keyed input. Below zero it gives the parts of that row's key, then calls
// usql_sample_key, which returns the next count: one that never ends, unless the job is being profiled.
void usql_sample_key_part(WorkerState* worker, ScalarType type, bool is_null, const void* value);
int64_t usql_sample_key(WorkerState* worker, uint32_t operator_id, uint32_t input);
}

}  // namespace usql::rt

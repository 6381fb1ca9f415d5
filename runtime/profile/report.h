// A profile as data. The members have the names of the JSON that docs/profiling.md describes.
//
// What a run measures can be added up, so the reports of several runs of one job merge. The members that are marked
// as derived follow from the others, by `summarize`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/profile/file_tally.h"

namespace usql::rt {

struct Report {
  static constexpr uint32_t kVersion = 1;
  static constexpr size_t kMostKeys = 10;

  struct Line {
    uint32_t line = 0;
    double cpu_seconds = 0;
  };
  struct Source {
    std::string name;  // Unique, and as the line tables have it.
    bool is_code_behind = false;
    std::string text;
    std::vector<Line> lines;  // Derived.
  };
  struct Key {
    std::string key;
    uint64_t rows = 0;
  };
  struct Input {
    uint32_t from = 0;
    uint64_t bytes = 0;
    std::vector<Key> heaviest_keys;
  };
  struct Operator {
    uint32_t id = 0;  // From 1, in order. Each comes after its inputs.
    uint32_t pipeline = 0;
    std::string kind;
    std::string label;
    uint32_t source = 0;
    uint32_t line = 0;
    std::vector<Input> inputs;
    uint64_t rows = 0;
    FileTally files;
    double cpu_seconds = 0;  // Derived.
  };
  struct Pipeline {
    uint32_t id = 0;
    double cpu_seconds = 0;
  };
  // All the time that was sampled at one place. Line 0 is the job's start and commit.
  struct Spot {
    uint32_t operator_id = 0;
    uint32_t source = 0;
    uint32_t line = 0;
    std::string function;  // Of the code-behind, with the next two; or empty.
    uint32_t function_source = 0;
    uint32_t function_line = 0;
    std::string symbol;  // The machine function that was running.
    double cpu_seconds = 0;
  };
  struct Function {
    std::string name;
    uint32_t source = 0;
    uint32_t line = 0;  // Its hottest.
    double cpu_seconds = 0;
  };
  struct Span {
    uint32_t pipeline = 0;
    double start = 0;
    double end = 0;
    double cpu_seconds = 0;
  };
  struct Lane {
    std::string name;
    std::vector<Span> spans;
  };
  struct Cost {
    std::string text;
    uint32_t source = 0;
    uint32_t line = 0;
    double cpu_seconds = 0;
  };

  uint32_t version = kVersion;
  uint32_t runs = 0;
  double started_at = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  uint64_t samples = 0;
  uint64_t peak_memory_bytes = 0;
  uint64_t memory_budget_bytes = 0;
  uint64_t spilled_bytes = 0;
  uint64_t dropped_rows = 0;
  uint64_t nulled_cells = 0;
  std::vector<Source> sources;  // The script is first.
  std::vector<Operator> operators;
  std::vector<Spot> spots;
  std::vector<Lane> workers;

  // Derived.
  double sampled_seconds = 0;
  std::vector<Cost> costs;
  std::vector<Line> lines;
  std::vector<Function> functions;
  std::vector<Pipeline> pipelines;
};

// summary.cpp
void summarize(Report& report);
// Where the time is on one line, in words: "in the C++ function Slow".
std::string describe_cost(const Report& report, uint32_t source, uint32_t line);
// The key that has so large a share of the input that it is worth a word, or null.
const Report::Key* skewed_key(const Report& report, const Report::Input& input);

// merge.cpp. Throws std::runtime_error unless they are reports of one job.
Report merge_reports(std::vector<Report> reports);
// Tells its workers from those of other reports.
void name_lanes(Report& report, std::string_view prefix);
// Adds up equal keys, and keeps the heaviest.
void keep_heaviest(std::vector<Report::Key>& keys);

// json.cpp. The text is valid UTF-8 and has no '<', whatever the report holds.
std::string to_json(const Report& report);
// Throws std::runtime_error if it is not a sound report.
Report parse_report(std::string_view json);

// html.cpp
std::string to_html(const Report& report);

// files.cpp. A report is written as JSON or as a page, by its path's extension. These throw JobError.
Report read_report(const std::string& path);
void write_report(const Report& report, const std::string& path);
void merge_report_files(const std::vector<std::string>& json_paths, const std::string& path);
// Throws UsageError if write_report could not write there.
void check_report_path(std::string_view flag, const std::string& path);

// tables.cpp, for a terminal.
std::string pipeline_table(const Report& report);
std::string hot_lines_table(const Report& report);
std::string changes_table(const Report& before, const Report& after);

}  // namespace usql::rt

// From the sampled spots to the time of each line, function, operator and pipeline, and to the largest costs in words.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "runtime/job/errors.h"
#include "runtime/profile/report.h"
#include "runtime/profile/units.h"

namespace usql::rt {
namespace {

constexpr size_t kMostCosts = 3;
// A key is skewed if it has this share of an input that is large enough to matter, and this many times the next's.
constexpr double kSkewedShare = 0.2;
constexpr uint64_t kSkewedFactor = 3;
constexpr uint64_t kLeastSkewedRows = 1000;

using Place = std::pair<uint32_t, uint32_t>;

template <class Key>
std::pair<Key, double> largest(const std::map<Key, double>& times) {
  if (times.empty()) return {};
  return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
}

// Line 0 is code that the optimiser merged from several lines.
uint32_t hottest_line(std::map<uint32_t, double> times) {
  times.erase(0);
  return largest(times).first;
}

void join_equal_spots(std::vector<Report::Spot>& spots) {
  const auto place = [](const Report::Spot& spot) {
    return std::tie(spot.source, spot.line, spot.operator_id, spot.function_source, spot.function_line, spot.function,
                    spot.symbol);
  };
  std::ranges::sort(spots, {}, place);
  std::vector<Report::Spot> joined;
  for (Report::Spot& spot : spots) {
    if (!joined.empty() && place(joined.back()) == place(spot)) {
      joined.back().cpu_seconds += spot.cpu_seconds;
    } else {
      joined.push_back(std::move(spot));
    }
  }
  spots = std::move(joined);
}

void summarize_operators(Report& report) {
  report.pipelines.clear();
  for (Report::Operator& op : report.operators) op.cpu_seconds = 0;
  for (const Report::Spot& spot : report.spots) {
    if (spot.operator_id != 0) report.operators[spot.operator_id - 1].cpu_seconds += spot.cpu_seconds;
  }
  for (const Report::Operator& op : report.operators) {
    while (report.pipelines.size() < op.pipeline)
      report.pipelines.push_back({static_cast<uint32_t>(report.pipelines.size() + 1)});
    report.pipelines[op.pipeline - 1].cpu_seconds += op.cpu_seconds;
  }
}

void summarize_functions(Report& report) {
  std::map<std::pair<uint32_t, std::string>, std::map<uint32_t, double>> times;
  for (const Report::Spot& spot : report.spots) {
    if (!spot.function.empty()) times[{spot.function_source, spot.function}][spot.function_line] += spot.cpu_seconds;
  }
  report.functions.clear();
  for (const auto& [function, lines] : times) {
    report.functions.push_back({function.second, function.first, hottest_line(lines)});
    for (const auto& [line, seconds] : lines) report.functions.back().cpu_seconds += seconds;
  }
  std::ranges::sort(report.functions, std::greater{}, &Report::Function::cpu_seconds);
}

void summarize_lines(Report& report) {
  std::map<Place, double> times;
  for (const Report::Spot& spot : report.spots) {
    times[{spot.source, spot.line}] += spot.cpu_seconds;
    if (!spot.function.empty()) times[{spot.function_source, spot.function_line}] += spot.cpu_seconds;
  }
  for (Report::Source& source : report.sources) source.lines.clear();
  report.costs.clear();
  for (const auto& [place, seconds] : times) {
    const auto [source, line] = place;
    if (line != 0) report.sources[source].lines.push_back({line, seconds});
    if (!report.sources[source].is_code_behind) report.costs.push_back({"", source, line, seconds});
  }
  report.lines = report.sources.front().lines;
  std::ranges::sort(report.costs, std::greater{}, &Report::Cost::cpu_seconds);
  report.costs.resize(std::min(report.costs.size(), kMostCosts));
}

std::string describe_skew(const Report& report, const Report::Operator& op) {
  for (const Report::Input& input : op.inputs) {
    if (const Report::Key* key = skewed_key(report, input)) {
      return concat("; the key ", printable(key->key, 60), " has ",
                    percent_text(ratio(key->rows, report.operators[input.from - 1].rows)), " of the rows");
    }
  }
  return "";
}

std::string describe_work(const Report& report, const Report::Operator& op) {
  uint64_t taken = 0;
  for (const Report::Input& input : op.inputs) taken += report.operators[input.from - 1].rows;
  const std::string rows = concat(count_text(taken), taken == 1 ? " row" : " rows");
  if (op.kind == "scan")
    return concat("reading and parsing ", bytes_text(op.files.bytes_read), " in ",
                  counted(op.files.files_read, "file"));
  if (op.kind == "filter") return concat("testing ", rows, ", of which ", count_text(op.rows), " pass");
  if (op.kind == "aggregate") return concat("aggregating ", rows, " into ", count_text(op.rows));
  if (op.kind == "join") return concat("joining ", rows, " into ", count_text(op.rows));
  if (op.kind == "explode") return concat("exploding ", rows, " into ", count_text(op.rows));
  if (op.kind == "sort") return "sorting " + rows;
  if (op.kind == "window") return "sorting and computing a window over " + rows;
  if (op.kind == "union") return "passing on " + rows;
  if (op.kind == "output") return "formatting and writing " + rows;
  return concat(op.kind == "compute" ? "evaluating expressions on " : "running an operator on ", rows);
}

bool is_regex_code(std::string_view symbol) {
  return std::ranges::any_of(std::array{"Regex", "regex", "pcre2"},
                             [&](const char* word) { return symbol.contains(word); });
}

}  // namespace

const Report::Key* skewed_key(const Report& report, const Report::Input& input) {
  const std::vector<Report::Key>& keys = input.heaviest_keys;
  const uint64_t rows = report.operators[input.from - 1].rows;
  if (keys.empty() || rows < kLeastSkewedRows || ratio(keys[0].rows, rows) < kSkewedShare) return nullptr;
  return keys.size() == 1 || keys[0].rows >= kSkewedFactor * keys[1].rows ? keys.data() : nullptr;
}

std::string describe_cost(const Report& report, uint32_t source, uint32_t line) {
  std::map<uint32_t, double> operators;
  std::map<std::pair<uint32_t, std::string>, double> functions;
  double total = 0;
  double in_functions = 0;
  double in_regexes = 0;
  for (const Report::Spot& spot : report.spots) {
    if (spot.source != source || spot.line != line) continue;
    total += spot.cpu_seconds;
    operators[spot.operator_id] += spot.cpu_seconds;
    if (is_regex_code(spot.symbol)) in_regexes += spot.cpu_seconds;
    if (spot.function.empty()) continue;
    in_functions += spot.cpu_seconds;
    functions[{spot.function_source, spot.function}] += spot.cpu_seconds;
  }
  const uint32_t id = largest(operators).first;
  const std::string skew = id == 0 ? "" : describe_skew(report, report.operators[id - 1]);
  if (in_functions > total / 2) {
    const auto [file, name] = largest(functions).first;
    std::map<uint32_t, double> function_lines;
    for (const Report::Spot& spot : report.spots) {
      if (spot.source == source && spot.line == line && spot.function_source == file && spot.function == name)
        function_lines[spot.function_line] += spot.cpu_seconds;
    }
    return concat("running the C++ function ", printable(name), ", hottest at ", printable(report.sources[file].name),
                  ':', hottest_line(function_lines), skew);
  }
  if (in_regexes > total / 2) return "matching a regular expression";
  if (id == 0) return line == 0 ? "setting up, and committing the outputs" : "computing a value when the job starts";
  return describe_work(report, report.operators[id - 1]) + skew;
}

void summarize(Report& report) {
  join_equal_spots(report.spots);
  report.sampled_seconds = 0;
  for (const Report::Spot& spot : report.spots) report.sampled_seconds += spot.cpu_seconds;
  summarize_operators(report);
  summarize_functions(report);
  summarize_lines(report);
  for (Report::Cost& cost : report.costs) {
    const std::string of = cost.source == 0 ? "" : " of " + printable(report.sources[cost.source].name);
    cost.text = concat(cost.line == 0 ? "The job" : concat("Line ", cost.line, of), " takes ",
                       percent_text(ratio(cost.cpu_seconds, report.sampled_seconds)), " of the time, ",
                       describe_cost(report, cost.source, cost.line), '.');
  }
}

}  // namespace usql::rt

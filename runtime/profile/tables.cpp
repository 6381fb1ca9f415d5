// Reports as tables for a terminal. Users' text goes through `printable`, so it cannot move the cursor.
#include <algorithm>
#include <map>
#include <tuple>

#include "runtime/job/errors.h"
#include "runtime/profile/report.h"
#include "runtime/profile/units.h"

namespace usql::rt {
namespace {

constexpr size_t kMostLines = 15;
constexpr size_t kLongestText = 80;

using Table = std::vector<std::vector<std::string>>;

// The first `numbers` columns are set to the right.
std::string lay_out(const Table& table, size_t numbers) {
  std::vector<size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - row[i].size(), ' ');
      text += i < numbers ? concat(gap, row[i], "  ") : concat(row[i], gap, "  ");
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

struct TimedLine {
  std::string place;
  std::string text;
  double seconds;
  // A line is known from run to run by its text, and by how many like it come before, since edits change its number.
  std::tuple<std::string, std::string, size_t> identity;
};

std::vector<TimedLine> timed_lines(const Report& report) {
  std::vector<TimedLine> lines;
  for (const Report::Source& source : report.sources) {
    std::map<std::string_view, size_t> seen;
    std::string_view rest = source.text;
    auto timed = source.lines.begin();
    for (uint32_t number = 1; timed != source.lines.end() && !rest.empty(); ++number) {
      std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
      text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
      const size_t earlier = seen[text]++;
      if (number != timed->line) continue;
      // The script may have another name in another run.
      lines.push_back({concat(printable(source.name), ':', number),
                       printable(text, kLongestText),
                       timed++->cpu_seconds,
                       {source.is_code_behind ? "code-behind" : "script", std::string(text), earlier}});
    }
  }
  return lines;
}

std::string totals(const Report& report) {
  std::string text =
      concat(seconds_text(report.wall_seconds), " elapsed, ", seconds_text(report.cpu_seconds), " of CPU on ",
             counted(report.workers.size(), "worker"), ", peak memory ", bytes_text(report.peak_memory_bytes));
  if (report.spilled_bytes != 0) text += concat(", ", bytes_text(report.spilled_bytes), " spilled");
  if (report.dropped_rows != 0) text += concat(", ", counted(report.dropped_rows, "row"), " dropped");
  return text + '\n';
}

std::string skew_notes(const Report& report) {
  std::string text;
  for (const Report::Operator& op : report.operators) {
    for (const Report::Input& input : op.inputs) {
      const Report::Key* key = skewed_key(report, input);
      if (key == nullptr) continue;
      text += concat("Skew: the key ", printable(key->key, kLongestText), " has ",
                     percent_text(ratio(key->rows, report.operators[input.from - 1].rows)), " of the rows into the ",
                     printable(op.kind), " at ", printable(report.sources[op.source].name), ':', op.line, ".\n");
    }
  }
  return text;
}

}  // namespace

std::string pipeline_table(const Report& report) {
  struct Flow {
    const Report::Operator* head = nullptr;
    uint64_t rows_in = 0;
    uint64_t bytes_in = 0;
    uint64_t rows_out = 0;
    std::string kinds;
  };
  std::vector<Flow> flows(report.pipelines.size());
  for (const Report::Operator& op : report.operators) {
    Flow& flow = flows[op.pipeline - 1];
    if (flow.head == nullptr) flow = {&op, op.inputs.empty() ? op.rows : 0, op.files.bytes_read};
    if (!op.label.empty()) flow.kinds += concat(flow.kinds.empty() ? "" : ", ", op.kind);
    if (op.kind == "output") flow.rows_out += op.rows;
    if (flow.head != &op) continue;
    for (const Report::Input& input : op.inputs) {
      const Report::Operator& from = report.operators[input.from - 1];
      flows[from.pipeline - 1].rows_out += from.rows;
      flow.rows_in += from.rows;
      flow.bytes_in += input.bytes;
    }
  }
  Table table{{"pipeline", "line", "cpu", "share", "rows in", "bytes in", "rows out", "operators"}};
  for (const auto& [id, seconds] : report.pipelines) {
    const Flow& flow = flows[id - 1];
    if (flow.head == nullptr) continue;
    table.push_back({concat(id), concat(flow.head->line), seconds_text(seconds),
                     percent_text(ratio(seconds, report.sampled_seconds)), count_text(flow.rows_in),
                     flow.bytes_in == 0 ? "-" : bytes_text(flow.bytes_in), count_text(flow.rows_out),
                     printable(flow.kinds, kLongestText)});
  }
  return concat(lay_out(table, 7), skew_notes(report), totals(report));
}

std::string hot_lines_table(const Report& report) {
  std::string text = totals(report);
  if (report.spots.empty()) return text + "The job was too short to sample.\n";
  for (const Report::Cost& cost : report.costs) text += cost.text + '\n';
  std::vector<TimedLine> lines = timed_lines(report);
  std::ranges::sort(lines, std::greater{}, &TimedLine::seconds);
  Table table{{"share", "cpu", "line", ""}};
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    table.push_back({percent_text(ratio(lines[i].seconds, report.sampled_seconds)), seconds_text(lines[i].seconds),
                     lines[i].place, lines[i].text});
  }
  return concat(text, skew_notes(report), '\n', lay_out(table, 2));
}

std::string changes_table(const Report& before, const Report& after) {
  struct Change {
    TimedLine line;
    double before = 0;
    double after = 0;
  };
  std::map<decltype(TimedLine::identity), Change> by_identity;
  for (const Report* report : {&before, &after}) {
    for (const TimedLine& line : timed_lines(*report)) {
      Change& change = by_identity[line.identity];
      change.line = line;
      (report == &after ? change.after : change.before) += line.seconds;
    }
  }
  std::multimap<double, const Change*, std::greater<>> by_size;
  for (const auto& [identity, change] : by_identity) by_size.emplace(std::abs(change.after - change.before), &change);
  Table table{{"change", "before", "after", "line", ""}};
  for (const auto& [size, change] : by_size) {
    if (table.size() > kMostLines) break;
    table.push_back({concat(change->after >= change->before ? '+' : '-', seconds_text(size)),
                     seconds_text(change->before), seconds_text(change->after), change->line.place, change->line.text});
  }
  return concat("before: ", totals(before), "after:  ", totals(after), '\n', lay_out(table, 3));
}

}  // namespace usql::rt

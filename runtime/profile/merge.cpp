// Adding up: the files of a scan, the keys of an input, and whole reports.
#include <algorithm>
#include <map>

#include "runtime/job/errors.h"
#include "runtime/profile/report.h"

namespace usql::rt {
namespace {

void name_file(FileTally& tally, std::string_view path, uint64_t bytes, bool pruned) {
  if (static_cast<size_t>(std::ranges::count(tally.named, pruned, &FileTally::Named::pruned)) < FileTally::kMostNamed)
    tally.named.push_back({std::string(path), bytes, pruned});
}

void add(FileTally& to, const FileTally& from) {
  to.files_read += from.files_read;
  to.files_pruned += from.files_pruned;
  to.bytes_read += from.bytes_read;
  to.bytes_pruned += from.bytes_pruned;
  for (const auto& [path, bytes, pruned] : from.named) name_file(to, path, bytes, pruned);
  for (const auto& [noun, read, pruned] : from.parts) to.add_parts(noun, read, pruned);
}

void add(Report::Operator& to, const Report::Operator& from) {
  to.rows += from.rows;
  add(to.files, from.files);
  for (size_t i = 0; i < to.inputs.size(); ++i) {
    to.inputs[i].bytes += from.inputs[i].bytes;
    to.inputs[i].heaviest_keys.append_range(from.inputs[i].heaviest_keys);
  }
}

bool is_same_job(const Report& left, const Report& right) {
  const auto shape = [](const Report::Operator& op) { return std::pair(op.kind, op.inputs.size()); };
  return std::ranges::equal(left.sources, right.sources, {}, &Report::Source::text, &Report::Source::text) &&
         std::ranges::equal(left.operators, right.operators, {}, shape, shape);
}

// `from` did not start before `to`.
void add(Report& to, Report&& from) {
  if (!is_same_job(to, from)) fail("the profiles are not of one job, so they cannot be merged");
  const double delay = from.started_at - to.started_at;
  to.runs += from.runs;
  to.wall_seconds = std::max(to.wall_seconds, delay + from.wall_seconds);
  to.cpu_seconds += from.cpu_seconds;
  to.samples += from.samples;
  to.peak_memory_bytes = std::max(to.peak_memory_bytes, from.peak_memory_bytes);
  to.memory_budget_bytes = std::max(to.memory_budget_bytes, from.memory_budget_bytes);
  to.spilled_bytes += from.spilled_bytes;
  to.dropped_rows += from.dropped_rows;
  to.nulled_cells += from.nulled_cells;
  for (size_t i = 0; i < to.operators.size(); ++i) add(to.operators[i], from.operators[i]);
  std::ranges::move(from.spots, std::back_inserter(to.spots));
  for (Report::Lane& lane : from.workers) {
    for (Report::Span& span : lane.spans) {
      span.start += delay;
      span.end += delay;
    }
    to.workers.push_back(std::move(lane));
  }
}

}  // namespace

void FileTally::add_file(std::string_view path, uint64_t bytes, bool is_read) {
  (is_read ? bytes_read : bytes_pruned) += bytes;
  if (++(is_read ? files_read : files_pruned) <= kMostNamed) name_file(*this, path, bytes, !is_read);
}

void FileTally::add_parts(std::string_view noun, uint64_t read, uint64_t pruned) {
  const auto known = std::ranges::find(parts, noun, &Parts::noun);
  Parts& counts = known != parts.end() ? *known : parts.emplace_back(Parts{std::string(noun)});
  counts.read += read;
  counts.pruned += pruned;
}

void keep_heaviest(std::vector<Report::Key>& keys) {
  std::map<std::string, uint64_t> totals;
  for (const auto& [key, rows] : keys) totals[key] += rows;
  keys.clear();
  for (const auto& [key, rows] : totals) keys.push_back({key, rows});
  std::ranges::sort(keys, std::greater{}, &Report::Key::rows);
  keys.resize(std::min(keys.size(), Report::kMostKeys));
}

void name_lanes(Report& report, std::string_view prefix) {
  for (Report::Lane& lane : report.workers) lane.name = concat(prefix, ", ", lane.name);
}

Report merge_reports(std::vector<Report> reports) {
  if (reports.empty()) fail("there are no profiles to merge");
  std::ranges::sort(reports, {}, &Report::started_at);
  Report merged = std::move(reports.front());
  for (size_t i = 1; i < reports.size(); ++i) add(merged, std::move(reports[i]));
  for (Report::Operator& op : merged.operators) {
    for (Report::Input& input : op.inputs) keep_heaviest(input.heaviest_keys);
  }
  summarize(merged);
  return merged;
}

}  // namespace usql::rt

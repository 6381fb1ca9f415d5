// A report starts as the description that the compiler left in the job, and the run's numbers are filled into it.
#include "runtime/profile/profiler.h"

#include <cstdio>
#include <ctime>

#include "runtime/io/rejects.h"
#include "runtime/job/job.h"
#include "runtime/profile/symbols.h"
#include "runtime/profile/units.h"

namespace usql::rt {
namespace {

// getrusage would count the program that this process was before it became the job.
uint64_t peak_memory() {
  const std::unique_ptr<FILE, int (*)(FILE*)> status(std::fopen("/proc/self/status", "re"), std::fclose);
  char line[256];
  unsigned long kilobytes = 0;
  while (status != nullptr && std::fgets(line, sizeof line, status.get()) != nullptr)
    std::sscanf(line, "VmHWM: %lu", &kilobytes);
  return kilobytes * 1024;
}

// A UNION ALL has one sink for all its inputs, whose rows are alike.
void share_bytes_by_rows(const Report& report, Report::Operator& op) {
  const auto bytes = static_cast<double>(op.inputs.front().bytes);
  for (Report::Input& input : op.inputs)
    input.bytes = static_cast<uint64_t>(bytes * ratio(report.operators[input.from - 1].rows, op.rows));
}

// Each slice goes to the pipeline that had most of it, and neighbours of one pipeline are one span.
std::vector<Report::Span> spans_of(const std::vector<Sampler::Slice>& slices, double slice_seconds, double end,
                                   const std::map<const Stack*, uint32_t>& pipelines) {
  std::vector<Report::Span> spans;
  for (size_t index = 0; index < slices.size(); ++index) {
    const double start = static_cast<double>(index) * slice_seconds;
    Report::Span span{.start = start, .end = std::min(end, start + slice_seconds)};
    std::map<uint32_t, double> times;
    for (const auto& [stack, seconds] : slices[index]) {
      times[pipelines.at(stack)] += seconds;
      span.cpu_seconds += seconds;
    }
    if (times.empty()) continue;
    span.pipeline = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
    if (!spans.empty() && !slices[index - 1].empty() && spans.back().pipeline == span.pipeline) {
      spans.back().end = span.end;
      spans.back().cpu_seconds += span.cpu_seconds;
    } else {
      spans.push_back(span);
    }
  }
  return spans;
}

KeySamples* key_samples_of(WorkerState* state) {
  const auto& worker = static_cast<const Worker&>(*state);
  return worker.is_profiled ? &worker.job->profiler()->keys(worker) : nullptr;
}

}  // namespace

Profiler::Profiler(Job& job)
    : job_(job),
      started_at_(seconds_on(CLOCK_REALTIME)),
      cpu_before_(seconds_on(CLOCK_PROCESS_CPUTIME_ID)),
      sampler_(job.worker_count()),
      keys_(job.worker_count()) {}

void Profiler::attach(Worker& worker) {
  if (!std::exchange(worker.is_profiled, true)) sampler_.attach(worker);
}

Report Profiler::report() {
  sampler_.stop();
  const double wall_seconds = sampler_.elapsed();
  const double cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_;
  const uint64_t peak_memory_bytes = peak_memory();
  Report report = parse_report(job_.program().description);
  report.runs = 1;
  report.started_at = started_at_;
  report.wall_seconds = wall_seconds;
  report.cpu_seconds = cpu_seconds;
  report.peak_memory_bytes = peak_memory_bytes;
  report_counters(report);
  KeySamples::report(keys_, report);
  report_samples(report);
  summarize(report);
  return report;
}

void Profiler::report_counters(Report& report) const {
  report.memory_budget_bytes = job_.options().memory;
  report.dropped_rows = job_.rejects().dropped_rows();
  report.nulled_cells = job_.rejects().nulled_cells();
  for (size_t index = 0; index < job_.worker_count(); ++index) {
    report.spilled_bytes += job_.memory().spill_file(index).written_bytes();
    const uint64_t* counts = &job_.worker(index).local<uint64_t>(job_.program().row_counts_offset);
    for (Report::Operator& op : report.operators) op.rows += counts[op.id];
  }
  std::map<uint32_t, std::vector<const Sink*>> sinks;
  for (const Sink* sink : job_.sinks()) sinks[job_.operator_at(sink->operator_site())].push_back(sink);
  for (Report::Operator& op : report.operators) {
    // These give a row for each that they take, so generated code does not count them.
    if (op.kind == "compute" || op.kind == "output") op.rows = report.operators[op.inputs.front().from - 1].rows;
    for (size_t i = 0; i < std::min(op.inputs.size(), sinks[op.id].size()); ++i)
      op.inputs[i].bytes = sinks[op.id][i]->counted_bytes();
    if (op.kind == "union") share_bytes_by_rows(report, op);
    if (job_.file_tallies().contains(op.id)) op.files = job_.file_tallies().at(op.id);
  }
}

void Profiler::report_samples(Report& report) const {
  Symbols symbols(job_.program(), report.sources);
  std::map<const Stack*, uint32_t> pipelines;
  for (const auto& [stack, seconds] : sampler_.stacks()) {
    Report::Spot& spot = report.spots.emplace_back(symbols.locate(stack));
    spot.cpu_seconds = seconds;
    pipelines[&stack] = spot.operator_id == 0 ? 0 : report.operators[spot.operator_id - 1].pipeline;
  }
  report.samples = sampler_.sample_count();
  for (size_t index = 0; index < job_.worker_count(); ++index) {
    report.workers.push_back({concat("worker ", index + 1), spans_of(sampler_.slices(index), sampler_.slice_seconds(),
                                                                     report.wall_seconds, pipelines)});
  }
}

void Profiler::publish() { publish_report(report(), job_.program(), job_.options()); }

void publish_report(const Report& finished, const Program& program, const JobOptions& options) {
  if (options.stats) std::fputs(pipeline_table(finished).c_str(), stderr);
  for (const std::string& path : options.profiles) {
    try {
      write_report(finished, path);
    } catch (const JobError& error) {
      print_message(concat(program.script_name, ": warning: the job is done, but has no profile\n", error.what()));
    }
  }
}

void usql_sample_key_part(WorkerState* worker, ScalarType type, bool is_null, const void* value) {
  if (KeySamples* samples = key_samples_of(worker)) samples->add_part(type, is_null, value);
}

int64_t usql_sample_key(WorkerState* worker, uint32_t operator_id, uint32_t input) {
  KeySamples* samples = key_samples_of(worker);
  return samples != nullptr ? samples->end_key(operator_id, input) : INT64_MAX;
}

}  // namespace usql::rt

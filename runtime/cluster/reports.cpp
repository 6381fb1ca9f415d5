// An error counts only once every task before it is known to have started right, and the earliest one ends the job.
#include "runtime/cluster/reports.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace usql::rt::cluster {
namespace {

std::optional<TaskReport> read_report(const JobFolder& folder, uint32_t stage, uint32_t task) {
  const std::optional<std::string> bytes = read_if_there(folder.task_file("report", stage, task));
  std::optional<TaskReport> report;
  if (bytes) Wire::decode(*bytes, report.emplace());
  return report;
}

// `ends` has those of the tasks before it.
bool starts_right(const TaskReport& report, Seams& ends) {
  return std::ranges::all_of(
      report.starts, [&](const auto& start) { return !start.second.is_known || ends[start.first] == start.second; });
}

TaskReport confirm_task(const JobFolder& folder, uint32_t stage, uint32_t task, Seams& ends) {
  for (int attempt = 0;; ++attempt) {
    std::optional<TaskReport> report = read_report(folder, stage, task);
    if (report && starts_right(*report, ends)) return std::move(*report);
    if (attempt == kMostAttempts || folder.has_ended()) fail(task_name(stage, task), " left no result");
    SeamList known(ends.begin(), ends.end());
    publish_file(folder.task_file("seams", stage, task), Wire::encode(known));
    unlink(folder.task_file("report", stage, task).c_str());
    Words script = folder.script_for(stage);
    script.push_back(std::to_string(task));
    run_here(script);
  }
}

}  // namespace

std::string task_name(uint32_t stage, uint32_t task) { return concat("task ", task + 1, " of stage ", stage + 1); }

std::vector<TaskReport> read_reports(const JobFolder& folder, uint32_t stage) {
  std::vector<TaskReport> reports;
  for (uint32_t task = 0; task < folder.ticket().widths[stage]; ++task) {
    std::optional<TaskReport> report = read_report(folder, stage, task);
    if (!report) fail("the result of ", task_name(stage, task), " has gone");
    if (reports.emplace_back(std::move(*report)).is_alone) break;
  }
  return reports;
}

std::string proven_failure(const JobFolder& folder, uint32_t stage) {
  Seams ends;
  for (uint32_t task = 0; task < folder.ticket().widths[stage]; ++task) {
    const std::optional<TaskReport> report = read_report(folder, stage, task);
    if (!report || !starts_right(*report, ends)) break;
    if (!report->failure.empty() || report->is_alone) return report->failure;
    ends.insert(report->ends.begin(), report->ends.end());
  }
  return "";
}

void confirm_stage(const JobFolder& folder, uint32_t stage) {
  const std::string mark = folder.confirmation(stage);
  if (JobFolder::exists(mark)) return;
  if (stage != 0) confirm_stage(folder, stage - 1);
  const File lock = lock_file(mark + ".lock");
  if (JobFolder::exists(mark)) return;
  Seams ends;
  for (uint32_t task = 0; task < folder.ticket().widths[stage]; ++task) {
    const TaskReport report = confirm_task(folder, stage, task, ends);
    if (!report.failure.empty()) throw JobError(report.failure);
    if (report.is_alone) break;
    ends.insert(report.ends.begin(), report.ends.end());
  }
  File::open(mark, O_WRONLY | O_CREAT);
  if (!folder.ticket().hold.empty()) utimensat(AT_FDCWD, folder.ticket().hold.c_str(), nullptr, 0);
}

}  // namespace usql::rt::cluster

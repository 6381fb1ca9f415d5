// What a task leaves when it has finished, and how a stage is checked before anything depends on it.
#pragma once

#include <array>
#include <map>

#include "runtime/cluster/folder.h"
#include "runtime/cluster/parcel.h"
#include "runtime/job/role.h"

namespace usql::rt::cluster {

// The step, the file and the morsel.
using SeamPlace = std::array<uint64_t, 3>;
using Seams = std::map<SeamPlace, Seam>;
using SeamList = std::vector<std::pair<SeamPlace, Seam>>;

struct TaskReport {
  // It did the whole stage, so what other tasks may have left does not count. Only the first task's says so.
  bool is_alone = false;
  // It was to do that, but the stage is not light. Such a report is never written.
  bool is_declined = false;
  std::string failure;
  SeamList starts;
  SeamList ends;
  std::string parcel_file;
  std::vector<Parcel> parcels;
  std::string catalog_changes;
  uint64_t dropped_rows = 0;
  uint64_t nulled_cells = 0;
  std::string profile;

  void pass(Wire& wire) {
    wire(is_alone, failure, starts, ends, parcel_file, parcels, catalog_changes, dropped_rows, nulled_cells, profile);
  }
};

std::string task_name(uint32_t stage, uint32_t task);

// Those of a confirmed stage, in the order of its tasks.
std::vector<TaskReport> read_reports(const JobFolder& folder, uint32_t stage);
// The error of a stage that is still running, if the tasks that have finished already prove it to be the first.
std::string proven_failure(const JobFolder& folder, uint32_t stage);
// Runs again, here, any task that left no report or guessed wrong where its first row starts. Throws the job's error,
// if it has one by now.
void confirm_stage(const JobFolder& folder, uint32_t stage);

}  // namespace usql::rt::cluster

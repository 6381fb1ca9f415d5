// One order over more rows than fit in cache or in memory, with no merge.
//
// Rows are scattered into ranges of keys, and each range is sorted by one worker. The first splitters come from the
// first rows, so a range may turn out too large; it is then split again, on all workers, by a sample of all of it.
#pragma once

#include "runtime/operators/key_sorter.h"
#include "runtime/operators/partitions.h"

namespace usql::rt {

// They cut the keys of a list, which is not empty, into up to 2^bits ranges of about equal bytes. Only the keys that
// start with `group` count.
std::vector<std::string> choose_splitters(const RecordList& list, int bits, const Memory& memory,
                                          const std::string& group = "");

Partitioner by_range(const std::vector<std::string>& splitters);
// Likewise for the keys of one group. One more partition, the last, takes all other groups.
Partitioner by_range(const std::vector<std::string>& splitters, const std::string& group);

// The most that one task should sort, out of this much work in all.
uint64_t sort_task_limit(Job& job, uint64_t total_work);

class RangeSort {
 public:
  // Gets rows in order from row number `first`, and may keep the memory that they are in by moving from `owner`.
  using Consumer = std::function<void(Worker& worker, uint64_t first, SortedRecords rows, LoadedRecords& owner)>;

  // Only rows from `begin` up to `end` are wanted. If `consumer` calls a pipeline, the tasks are phases of it.
  RangeSort(Job& job, const Pipeline* pipeline, uint64_t begin, uint64_t end, Consumer consumer);

  void run(Partitions& ranges);

 private:
  struct Task {
    size_t partition;
    uint64_t first_row;
  };

  struct Lane {
    KeySorter sorter;
    LoadedRecords records;
  };

  void sort_ranges(Partitions& ranges, size_t first, size_t end, uint64_t parent_count);
  void run_tasks(Partitions& ranges, const std::vector<Task>& tasks);

  Job& job_;
  const Pipeline* pipeline_;
  uint64_t begin_;
  uint64_t end_;
  Consumer consumer_;
  std::vector<Lane> lanes_;
  uint64_t task_limit_ = 0;
  uint64_t rows_passed_ = 0;
};

}  // namespace usql::rt

// Finishes the partitions of a grouped sort.
#include "runtime/operators/group_sort.h"

#include "runtime/operators/large_group.h"
#include "runtime/operators/range_sort.h"

namespace usql::rt {
namespace {

constexpr size_t kSampleSize = 128;
constexpr size_t kFetchedRows = 24;

// The group that holds a third of the list or more, if there is one.
std::optional<std::string> find_heavy_group(const RecordList& list, const Memory& memory) {
  const std::vector<std::string> sample = sample_keys(list, kSampleSize, true, memory);
  const size_t span = sample.size() / 3;
  for (size_t index = 0; index + span < sample.size(); ++index) {
    if (sample[index] == sample[index + span]) return sample[index];
  }
  return std::nullopt;
}

class GroupSort {
 public:
  GroupSort(Job& job, const SortOptions& options, const Pipeline& pipeline, uint64_t total_work)
      : job_(job),
        options_(options),
        pipeline_(pipeline),
        task_limit_(sort_task_limit(job, total_work)),
        group_limit_(std::min(job.memory().work_limit(), total_work / job.worker_count() /
                                                             (options.least_slice_rows != 0 ? kTasksPerWorker : 1))) {}

  void finish(Partitions& partitions) {
    std::vector<size_t> tasks;
    std::vector<std::pair<size_t, std::optional<std::string>>> large;
    for (size_t partition = 0; partition < partitions.size(); ++partition) {
      const RecordList& list = partitions[partition];
      if (list.empty()) continue;
      if (list.work_size() > task_limit_ && list.count() > 1) {
        std::optional<std::string> heavy = find_heavy_group(list, job_.memory());
        if (!heavy || list.work_size() > group_limit_) {
          large.emplace_back(partition, std::move(heavy));
          continue;
        }
      }
      tasks.push_back(partition);
    }
    emit_partitions(partitions, tasks);
    for (const auto& [partition, heavy] : large) {
      if (heavy) {
        isolate(partitions, partition, *heavy);
      } else {
        const int bits = bits_to_split(job_.memory(), partitions[partition].work_size());
        finish(*split(job_, partitions, partition, by_group(bits, ++round_)));
      }
    }
  }

 private:
  void emit_partitions(Partitions& partitions, const std::vector<size_t>& tasks) {
    std::vector<KeySorter> sorters(job_.worker_count());
    std::vector<LoadedRecords> loaded(job_.worker_count());
    job_.run_phase(pipeline_, tasks.size(), [&](Worker& worker, uint64_t task) {
      LoadedRecords& records = loaded[worker.index];
      records.load(partitions.take(tasks[task]));
      const SortedRecords rows = sorters[worker.index].sort_groups(records);
      size_t begin = 0;
      size_t fetched = 0;
      for (const KeySorter::Group& group : sorters[worker.index].groups()) {
        // Generated code fetches ahead only within a group.
        for (fetched = std::max(fetched, begin); fetched < std::min(begin + kFetchedRows, rows.size()); ++fetched) {
          __builtin_prefetch(rows[fetched]);
          __builtin_prefetch(reinterpret_cast<const char*>(rows[fetched]) + 63);
        }
        const GroupBatch batch{rows.data() + begin, std::min<uint64_t>(group.end - begin, options_.limit)};
        pipeline_.run(worker, &batch);
        begin = group.end;
      }
      records.release(worker);
    });
  }

  void isolate(Partitions& partitions, size_t partition, const std::string& group) {
    const RecordList& list = partitions[partition];
    const int bits = bits_to_split(job_.memory(), list.work_size());
    const Partitioner partitioner = by_range(choose_splitters(list, bits, job_.memory(), group), group);
    const std::unique_ptr<Partitions> ranges = split(job_, partitions, partition, partitioner);
    Partitions others(job_, 1);
    others.put(0, ranges->take(partitioner.count - 1));
    emit_large_group(job_, *ranges, options_, pipeline_);
    finish(others);
  }

  Job& job_;
  const SortOptions& options_;
  const Pipeline& pipeline_;
  uint64_t task_limit_;
  // A group up to this size is left to one worker, since the others have as much to do.
  uint64_t group_limit_;
  uint64_t round_ = 0;
};

}  // namespace

void emit_groups(Job& job, Partitions& partitions, const SortOptions& options, const Pipeline& pipeline) {
  GroupSort(job, options, pipeline, partitions.work_size()).finish(partitions);
}

}  // namespace usql::rt

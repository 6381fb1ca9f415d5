// Splitters, and the walk over ranges in order.
#include "runtime/operators/range_sort.h"

#include <array>
#include <bit>

namespace usql::rt {
namespace {

constexpr size_t kSamplesPerRange = 16;
constexpr size_t kMostRanges = 256;
constexpr uint64_t kLeastMorselsPerTask = 4;
constexpr uint64_t kLeastMorselsToGiveBack = 2048;  // For each worker.
constexpr uint64_t kLargestTaskLimit = uint64_t{12} << 20;

// Range i holds the keys from splitter i - 1 up to splitter i, which is not among them.
class Splitters {
 public:
  explicit Splitters(std::vector<std::string> keys) : keys_(std::move(keys)) {
    shared_.assign(keys_.front().begin(), std::ranges::mismatch(keys_.front(), keys_.back()).in1);
    shared_size_ = shared_.size();
    shared_.append(kPadding, '\0');
    words_.fill(UINT64_MAX);
    for (size_t index = 0; index < keys_.size(); ++index) {
      words_[index] = ordered_word((keys_[index].substr(shared_size_, 8) + std::string(8, '\0')).data());
    }
  }

  USQL_INLINE size_t operator()(const Record* record) const {
    const char* key = key_of(record);
    if (record->key_size() < shared_size_ || !equal_bytes(key, shared_.data(), shared_size_)) [[unlikely]]
      return search(record, 0);
    const uint64_t word = ordered_word(key + shared_size_);
    size_t below = 0;
#pragma unroll
    for (size_t step = kMostRanges / 2; step != 0; step /= 2) {
      size_t is_below = words_[below + step - 1] < word;
      // Hides that this is a choice, which the compiler would turn into a branch that is wrong half of the time.
      asm("" : "+r"(is_below));
      below += is_below * step;
    }
    return words_[below] != word ? below : search(record, below);
  }

 private:
  [[gnu::noinline]] size_t search(const Record* record, size_t from) const {
    const std::string_view key = whole_key(record);
    if (key >= keys_.back()) return keys_.size();
    return static_cast<size_t>(std::upper_bound(keys_.begin() + static_cast<ptrdiff_t>(from), keys_.end(), key) -
                               keys_.begin());
  }

  std::vector<std::string> keys_;
  std::string shared_;  // What all the splitters start with, and padding.
  size_t shared_size_;
  std::array<uint64_t, kMostRanges> words_;
};

}  // namespace

std::vector<std::string> choose_splitters(const RecordList& list, int bits, const Memory& memory,
                                          const std::string& group) {
  const size_t wanted = std::min(size_t{1} << bits, kMostRanges);
  std::vector<std::string> sample = sample_keys(list, wanted * kSamplesPerRange, false, memory);
  std::erase_if(sample, [&](const std::string& key) { return !key.starts_with(group); });
  if (sample.empty()) return {group};
  const size_t count = std::max<size_t>(std::min(wanted, sample.size()), 2);
  std::vector<std::string> splitters;
  for (size_t index = 1; index < count; ++index) splitters.push_back(sample[index * sample.size() / count]);
  return splitters;
}

Partitioner by_range(const std::vector<std::string>& splitters) {
  return partition_by(splitters.size() + 1, Splitters(splitters));
}

Partitioner by_range(const std::vector<std::string>& splitters, const std::string& group) {
  const size_t others = splitters.size() + 1;
  return partition_by(others + 1, [=, range_of = Splitters(splitters)](const Record* record) {
    return group_of(record) == group ? range_of(record) : others;
  });
}

uint64_t sort_task_limit(Job& job, uint64_t total_work) {
  const uint64_t fair_share = total_work / (2 * job.worker_count());
  return std::min({job.memory().work_limit(), kLargestTaskLimit,
                   std::max(fair_share, kLeastMorselsPerTask * job.options().morsel_size)});
}

RangeSort::RangeSort(Job& job, const Pipeline* pipeline, uint64_t begin, uint64_t end, Consumer consumer)
    : job_(job),
      pipeline_(pipeline),
      begin_(begin),
      end_(end),
      consumer_(std::move(consumer)),
      lanes_(job.worker_count()) {}

void RangeSort::run(Partitions& ranges) {
  task_limit_ = sort_task_limit(job_, ranges.work_size());
  bool is_resident = true;
  for (size_t range = 0; range < ranges.size(); ++range)
    is_resident &= ranges[range].resident_bytes() >= ranges[range].bytes();
  const bool gives_back =
      is_resident && ranges.work_size() >= kLeastMorselsToGiveBack * job_.options().morsel_size * job_.worker_count();
  if (!gives_back) return sort_ranges(ranges, 0, ranges.size(), UINT64_MAX);
  // The system then has pages for the output, as fast as that grows.
  const auto start_of = [&](size_t batch) { return Memory::first_of_batch(batch, ranges.size()); };
  for (size_t batch = 0; batch < Memory::kBatches; ++batch) {
    sort_ranges(ranges, start_of(batch), start_of(batch + 1), UINT64_MAX);
    job_.give_back(job_.memory().take_idle_regions());
  }
}

void RangeSort::sort_ranges(Partitions& ranges, size_t first, size_t end, uint64_t parent_count) {
  std::vector<Task> tasks;
  for (size_t partition = first; partition < end; ++partition) {
    const RecordList& range = ranges[partition];
    const uint64_t count = range.count();
    if (count == 0 || rows_passed_ + count <= begin_ || rows_passed_ >= end_) {
      ranges.take(partition).release(job_.worker(0));
    } else if (range.work_size() <= task_limit_ || count == 1 || count == parent_count) {
      tasks.push_back({partition, rows_passed_});
    } else {
      run_tasks(ranges, std::exchange(tasks, {}));
      const Partitioner partitioner =
          by_range(choose_splitters(range, bits_to_split(job_.memory(), range.work_size()), job_.memory()));
      sort_ranges(*split(job_, ranges, partition, partitioner), 0, partitioner.count, count);
      continue;
    }
    rows_passed_ += count;
  }
  run_tasks(ranges, tasks);
}

void RangeSort::run_tasks(Partitions& ranges, const std::vector<Task>& tasks) {
  const auto sort = [&](Worker& worker, uint64_t task) {
    auto& [sorter, records] = lanes_[worker.index];
    const auto [partition, first_row] = tasks[task];
    records.load(ranges.take(partition));
    const SortedRecords rows = sorter.sort(records);
    const uint64_t first = std::max(first_row, begin_);
    consumer_(worker, first, rows.subspan(first - first_row, std::min(first_row + rows.size(), end_) - first), records);
    records.release(worker);
  };
  pipeline_ != nullptr ? job_.run_phase(*pipeline_, tasks.size(), sort) : job_.run_tasks(tasks.size(), sort);
}

}  // namespace usql::rt

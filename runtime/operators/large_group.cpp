#include "runtime/operators/large_group.h"

#include "runtime/abi/keys.h"
#include "runtime/operators/paged_group.h"
#include "runtime/operators/range_sort.h"

namespace usql::rt {
namespace {

// A slice gives about as much as a morsel does.
constexpr uint64_t kBytesPerRow = 16;
// Each slice may merge the summaries of all the others.
constexpr uint64_t kMostSlices = 4096;

bool ties(const GroupBatch& group, uint64_t left, uint64_t right) {
  const auto record = [&](uint64_t row) {
    return group.paged != nullptr ? group.paged->fetch(row) : group.records[row];
  };
  return usql_key_ties(record(left), record(right));
}

// How many rows tie with `row`, from there on in one direction. Most rows have few peers, so the steps start small.
uint64_t count_peers(const GroupBatch& group, uint64_t row, bool is_forward) {
  const uint64_t others = is_forward ? group.count - 1 - row : row;
  uint64_t found = 0;
  const auto try_step = [&](uint64_t step) {
    const uint64_t distance = found + step;
    if (distance > others || !ties(group, row, is_forward ? row + distance : row - distance)) return false;
    found = distance;
    return true;
  };
  uint64_t step = 1;
  while (try_step(step)) step *= 2;
  while ((step /= 2) != 0) try_step(step);
  return found;
}

class LargeGroup {
 public:
  LargeGroup(Job& job, const SortOptions& options, const Pipeline& pipeline, uint64_t count)
      : job_(job), options_(options), pipeline_(pipeline), count_(count) {}

  void emit_from_memory(Partitions& ranges) {
    job_.reserve_together(sorted_, count_);
    std::vector<std::vector<LoadedRecords>> kept(job_.worker_count());
    RangeSort(job_, nullptr, 0, count_, [&](Worker& worker, uint64_t first, SortedRecords rows, LoadedRecords& owner) {
      std::ranges::copy(rows, sorted_.data() + first);
      kept[worker.index].push_back(std::move(owner));
    }).run(ranges);
    emit();
    for (size_t index = 0; index < kept.size(); ++index) {
      for (LoadedRecords& owner : kept[index]) owner.release(job_.worker(index));
    }
  }

  void emit_from_disk(Partitions& ranges) {
    RangeSort(job_, nullptr, 0, count_, [&](Worker& worker, uint64_t first, SortedRecords rows, LoadedRecords&) {
      paged_.add(worker, first, rows);
    }).run(ranges);
    emit();
    paged_.release(job_.worker(0));
  }

 private:
  void emit() {
    const uint64_t stride = options_.least_slice_rows == 0
                                ? count_
                                : std::max({options_.least_slice_rows, job_.options().morsel_size / kBytesPerRow,
                                            count_ / kMostSlices + 1});
    const uint64_t slices = (count_ + stride - 1) / stride;
    Buffer<> summaries;
    summaries.zeroed(slices * options_.summary_size);
    const auto with_slice = [&](uint64_t index, const auto& use) {
      PageReader reader(paged_, options_.cursors);
      GroupSlice slice{index * stride, std::min((index + 1) * stride, count_), 0, 0, stride, summaries.data()};
      const GroupBatch batch{sorted_.data(), count_, sorted_.data() == nullptr ? &reader : nullptr,
                             slices == 1 ? nullptr : &slice};
      use(batch, slice);
    };
    if (slices != 1 && options_.summarize != nullptr) {
      job_.run_tasks(slices, [&](Worker& worker, uint64_t index) {
        worker.site = pipeline_.site();
        // Neighbouring summaries share lines of the cache.
        Buffer<> own;
        with_slice(index, [&](const GroupBatch& batch, GroupSlice&) {
          options_.summarize(&worker, &batch, own.zeroed(options_.summary_size));
        });
        std::memcpy(&summaries[index * options_.summary_size], own.data(), options_.summary_size);
      });
    }
    job_.run_phase(pipeline_, slices, [&](Worker& worker, uint64_t index) {
      with_slice(index, [&](const GroupBatch& batch, GroupSlice& slice) {
        if (slices != 1) {
          slice.peers_begin = slice.begin - count_peers(batch, slice.begin, false);
          slice.peers_end = slice.end + count_peers(batch, slice.end - 1, true);
        }
        pipeline_.run(worker, &batch);
      });
    });
  }

  Job& job_;
  const SortOptions& options_;
  const Pipeline& pipeline_;
  uint64_t count_;
  // Only one of these has the rows.
  Buffer<const Record*> sorted_;
  PagedGroup paged_;
};

}  // namespace

void emit_large_group(Job& job, Partitions& ranges, const SortOptions& options, const Pipeline& pipeline) {
  uint64_t count = 0;
  uint64_t bytes = 0;
  for (size_t range = 0; range < ranges.size(); ++range) {
    count += ranges[range].count();
    bytes += ranges[range].bytes();
  }
  count = std::min(count, options.limit);
  LargeGroup group(job, options, pipeline, count);
  const uint64_t pinned = bytes + count * sizeof(Record*);
  if (!job.memory().try_pin(pinned)) return group.emit_from_disk(ranges);
  group.emit_from_memory(ranges);
  job.memory().unpin(pinned);
}

}  // namespace usql::rt

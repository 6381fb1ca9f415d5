// The sink of ORDER BY and of window functions.
//
// Each worker first keeps its rows in one list. With a limit, it sorts that list whenever it is full and keeps only
// the rows that can still matter, and from then on lets only better ones in. As long as that frees half of the list,
// nothing else is needed. Otherwise rows are spread over partitions: by ranges of keys, or by the hash of their group.
#include "runtime/abi/keys.h"
#include "runtime/operators/cutoffs.h"
#include "runtime/operators/group_sort.h"
#include "runtime/operators/range_sort.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt {
namespace {

constexpr uint64_t kLargestStaged = uint64_t{1} << 20;
constexpr uint64_t kLargestStagedWithLimit = uint64_t{4} << 20;
constexpr uint64_t kLeastRowsToPrune = 4096;

class Sort final : public RecordSink {
 public:
  Sort(Job& job, const SortOptions& options, Pipeline& pipeline)
      : RecordSink(job, options.locals_offset + offsetof(SortInput, buffer)),
        options_(options),
        wanted_(options.limit + std::min(options.offset, UINT64_MAX - options.limit)),
        pipeline_(pipeline),
        store_(job),
        lanes_(job.worker_count()) {}

  Pipeline* close() override {
    lanes_.clear();
    Partitions& partitions = store_.finish();
    if (options_.grouped != 0) {
      SortOptions options = options_;
      if (has_ties()) options.limit = UINT64_MAX;
      emit_groups(job_, partitions, options, pipeline_);
    } else {
      RangeSort(job_, &pipeline_, options_.offset, wanted_,
                [this](Worker& worker, uint64_t, SortedRecords rows, LoadedRecords&) { emit(worker, rows); })
          .run(partitions);
    }
    return &pipeline_;
  }

  Crossing crossing() const override {
    using enum Crossing::Route;
    return {options_.grouped != 0 ? kByHash : has_limit() || options_.offset != 0 ? kToOne : kByRange, &pipeline_};
  }

  // With a limit, the rows have been kept until now, so that few need to cross.
  void finish_sending() override {
    for (size_t index = 0; index < lanes_.size() && !store_.is_spread(); ++index) {
      if (lanes_[index].staged_rows > wanted_) prune(job_.worker(index), lanes_[index]);
    }
    Partitions& partitions = store_.finish();
    job_.run_tasks(partitions.size(), [&](Worker& worker, uint64_t task) {
      Buffer<> scratch;
      partitions.take(task).drain(worker, scratch, [&](Block block) { rows_out_->add(worker, block); });
    });
  }

  void receive(Partitions& sent, bool) override { store_.adopt(sent); }

 private:
  struct Lane {
    KeySorter sorter;
    LoadedRecords loaded;
    uint64_t staged_rows = 0;
    Cutoffs cutoffs;
  };

  bool has_limit() const { return wanted_ != UINT64_MAX; }

  bool has_ties() const { return options_.numbering != Numbering::kRowNumber; }

  void take(Worker& worker, std::span<char> records) override {
    if (options_.limit == 0) return;
    if (rows_out_ != nullptr && !has_limit()) return rows_out_->add(worker, block_of(records));
    Lane& lane = lanes_[worker.index];
    // Among so many groups, few rows would find a cutoff.
    const bool is_hopeless = options_.grouped != 0 && store_.is_spread();
    const Block block = is_hopeless ? block_of(records) : lane.cutoffs.apply(records);
    store_.add(worker, block);
    if (store_.is_spread()) return;

    const uint64_t room =
        std::min(has_limit() ? kLargestStagedWithLimit : kLargestStaged, job_.memory().sink_limit() / 4);
    for_each_record(block, [&lane](const Record*) { ++lane.staged_rows; });
    const bool has_surplus =
        options_.grouped == 0 && lane.staged_rows >= kLeastRowsToPrune && lane.staged_rows / 2 > wanted_;
    if (store_.staged_bytes(worker) <= room && !has_surplus) return;
    if (lane.staged_rows > wanted_) prune(worker, lane);
    if (store_.staged_bytes(worker) > room / 2) start_spreading(worker);
  }

  // How many of a group's first rows reach the limit; nothing if all of them leave room for more.
  std::optional<size_t> count_to_limit(SortedRecords rows) const {
    if (rows.size() < wanted_) return std::nullopt;
    if (!has_ties()) return wanted_;
    const bool is_dense = options_.numbering == Numbering::kDenseRank;
    uint64_t rank = 1;
    for (size_t index = 1; index < rows.size(); ++index) {
      if (usql_key_ties(rows[index - 1], rows[index])) continue;
      if ((rank = (is_dense ? rank : index) + 1) > wanted_) return index;
    }
    return is_dense && rank < wanted_ ? std::nullopt : std::optional(rows.size());
  }

  void prune(Worker& worker, Lane& lane) {
    lane.loaded.load(store_.take_staged(worker));
    lane.staged_rows = 0;
    std::vector<const Record*> last_rows;
    const auto keep = [&](SortedRecords rows) {
      if (const std::optional<size_t> count = count_to_limit(rows)) {
        rows = rows.first(*count);
        last_rows.push_back(rows.back());
      }
      for (const Record* row : rows) store_.add(worker, block_of(row));
      lane.staged_rows += rows.size();
    };
    if (options_.grouped != 0) {
      const SortedRecords rows = lane.sorter.sort_groups(lane.loaded);
      size_t begin = 0;
      for (const KeySorter::Group& group : lane.sorter.groups()) {
        keep(rows.subspan(begin, group.end - begin));
        begin = group.end;
      }
    } else {
      keep(lane.sorter.sort(lane.loaded));
    }
    if (options_.grouped == 0 && !last_rows.empty())
      worker.local<SortInput>(options_.locals_offset).floor = ~ordered_word(key_of(last_rows.front()));
    lane.cutoffs.assign(last_rows, has_ties());
    lane.loaded.release(worker);
  }

  void start_spreading(Worker& worker) {
    const Memory& memory = job_.memory();
    RecordList staged = store_.take_staged(worker);
    store_.spread(options_.grouped != 0 ? by_hash(memory.partition_bits())
                                        : by_range(choose_splitters(staged, memory.partition_bits(), memory)));
    Buffer<> scratch;
    staged.drain(worker, scratch, [&](Block block) { store_.add(worker, block); });
  }

  // The rows lie all over their partition, so each batch is fetched while the one before it is used.
  void emit(Worker& worker, SortedRecords rows) const {
    constexpr size_t kStep = 16;
    for (size_t begin = 0; begin < rows.size(); begin += kStep) {
      for (size_t next = begin + kStep; next < std::min(begin + 2 * kStep, rows.size()); ++next) {
        __builtin_prefetch(rows[next]);
        __builtin_prefetch(reinterpret_cast<const char*>(rows[next]) + 64);
      }
      const RecordBatch batch{rows.data() + begin, std::min(kStep, rows.size() - begin)};
      pipeline_.run(worker, &batch);
    }
  }

  const SortOptions options_;
  // How many of the first rows, in all or in each group, can reach the result.
  const uint64_t wanted_;
  Pipeline& pipeline_;
  RecordStore store_;
  std::vector<Lane> lanes_;
};

}  // namespace

Sink* usql_sort(Job* job, const SortOptions* options, Pipeline* pipeline) {
  return &job->add<Sort>(*job, *options, *pipeline);
}

}  // namespace usql::rt

// GROUP BY for any number of groups within a fixed memory budget.
//
// Each worker folds rows into a private table of bounded size: inside the pipeline while the table fits in cache,
// and then in prefetched batches. Rows whose group finds no room there go, as they are, into partitions chosen by
// the top bits of their hash. At the end the tables follow them, as state records.
// Where equal keys come one after another, the table instead stays small, and is saved whenever it fills.
// Equal keys share a partition, so one worker finishes each, in a table that fits in cache; what overflows that
// table is partitioned again by the next bits.
#include <bit>

#include "runtime/operators/group_table.h"
#include "runtime/operators/partitions.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt {
namespace {

// Up to here a table stays in the last-level cache, and probing it beats partitioning.
constexpr uint64_t kLargestTable = uint64_t{12} << 20;
// A worker's table grows past that where the rows that it has turned away outweigh all groups.
constexpr uint64_t kLargestGrownTable = 16 * kLargestTable;
constexpr size_t kSparseSlots = size_t{128} << 10;
// A table that is cleared for each partition pays for every slot that many times.
constexpr size_t kSparseSlotsWhenReused = size_t{16} << 10;
constexpr size_t kEntriesPerTask = 4096;
// Many, since nothing is fetched ahead for the first rows of a batch.
constexpr size_t kUpdatedTogether = 2048;
constexpr size_t kMostRunGroups = 2048;

// Judges a worker's table by a stretch of rows. If it does poorly, it is left alone for some multiple of that.
class Trial {
 public:
  bool is_futile() const { return is_futile_; }
  void count_misses(uint64_t bytes) { missed_bytes_ += bytes; }
  void count_probes(uint64_t rows, uint64_t new_groups) {
    rows_ += rows;
    new_groups_ += new_groups;
  }

  // A full table that serves some share of the rows has about that share of the groups, or less.
  bool has_outweighed(uint64_t table_bytes) const {
    return static_cast<double>(kept_bytes_) * served_share_ > 3 * static_cast<double>(table_bytes);
  }

  void count_bytes(uint64_t bytes) {
    if ((bytes_ += bytes) < (is_futile_ ? kUntriedBytes : kTrialBytes)) return;
    kept_bytes_ += is_futile_ ? bytes_ : missed_bytes_;
    if (!is_futile_ && new_groups_ == 0)
      served_share_ = 1 - static_cast<double>(missed_bytes_) / static_cast<double>(bytes_);
    // Where next to no row finds its group while there is room, there are far more groups than room.
    is_futile_ = !is_futile_ && (missed_bytes_ > bytes_ / 3 * 2 || new_groups_ > rows_ - rows_ / 32);
    bytes_ = missed_bytes_ = rows_ = new_groups_ = 0;
  }

 private:
  static constexpr uint64_t kTrialBytes = uint64_t{1} << 20;
  static constexpr uint64_t kUntriedBytes = 32 * kTrialBytes;

  uint64_t bytes_ = 0;
  uint64_t missed_bytes_ = 0;
  uint64_t rows_ = 0;
  uint64_t new_groups_ = 0;
  bool is_futile_ = false;
  uint64_t kept_bytes_ = 0;  // In all stretches.
  double served_share_ = 0;
};

class Aggregate final : public RecordSink {
 public:
  Aggregate(Job& job, const AggregateOptions& options, Pipeline& pipeline)
      : RecordSink(job, options.locals_offset + offsetof(GroupTable, overflow)),
        options_(options),
        pipeline_(pipeline),
        lanes_(job.worker_count()),
        rows_(job),
        states_(job) {}

  void begin_phase() override {
    RecordSink::begin_phase();
    for (size_t index = 0; index < lanes_.size(); ++index) {
      Lane& lane = lanes_[index];
      if (lane.owner) continue;
      Worker& worker = job_.worker(index);
      lane.owner.emplace(table_of(worker), options_.entry_size, std::min(kLargestTable, job_.memory().sink_limit() / 2),
                         kSparseSlots);
      lane.owner->set_unbounded(options_.global != 0);
      if (options_.mergeable == 0) lane.owner->refuse_all();
      lane.writer.emplace(worker, lane.misses, [this, &lane, &worker](std::span<char> rows) {
        lane.trial.count_misses(rows.size());
        keep(worker, block_of(rows));
      });
    }
  }

  void end_phase(Worker& worker) override {
    RecordSink::end_phase(worker);
    lanes_[worker.index].writer->release();
  }

  Pipeline* close() override {
    const std::vector<GroupTableOwner*> tables = filled_tables();
    if (rows_.empty() && tables.size() == 1 && options_.global == 0) {
      const size_t task_count = (tables.front()->size() + kEntriesPerTask - 1) / kEntriesPerTask;
      job_.run_phase(pipeline_, task_count,
                     [&](Worker& worker, uint64_t task) { emit(worker, *tables.front(), task); });
      lanes_.clear();
    } else {
      const int bits = save(tables);
      lanes_.clear();
      finish_partitions(states_.finish(), rows_.finish(), bits);
    }
    return &pipeline_;
  }

  Crossing crossing() const override {
    return {options_.global != 0 ? Crossing::Route::kToOne : Crossing::Route::kByHash, &pipeline_};
  }

  void finish_sending() override {
    save(filled_tables());
    lanes_.clear();
  }

  void receive(Partitions& sent, bool are_states) override { (are_states ? states_ : rows_).adopt(sent); }

 private:
  struct Lane {
    std::optional<GroupTableOwner> owner;
    RecordBuffer misses{};
    std::optional<RecordWriter> writer;
    Trial trial;
    bool has_runs = false;
  };

  // One worker's table for finishing partitions.
  struct Finisher {
    Finisher(Worker& worker, const AggregateOptions& options)
        : owner(table, options.entry_size, std::min(kLargestTable, worker.job->memory().work_limit() / 2),
                kSparseSlotsWhenReused),
          writer(worker, table.overflow, [this, &worker](std::span<char> rows) { overflow(worker, block_of(rows)); }) {}

    GroupTable table{};
    GroupTableOwner owner;
    RecordWriter writer;
    std::function<void(Worker&, Block)> overflow;
    Buffer<> scratch;
  };

  GroupTable& table_of(Worker& worker) const { return worker.local<GroupTable>(options_.locals_offset); }

  std::vector<GroupTableOwner*> filled_tables() {
    std::vector<GroupTableOwner*> tables;
    for (Lane& lane : lanes_) {
      if (lane.owner && lane.owner->size() != 0) tables.push_back(&*lane.owner);
    }
    return tables;
  }

  void keep(Worker& worker, Block rows) {
    if (rows_out_ != nullptr) return rows_out_->add(worker, rows);
    options_.global != 0 ? rows_.add(worker, rows) : rows_.add_by_hash(worker, rows);
  }

  void take(Worker& worker, std::span<char> rows) override {
    Lane& lane = lanes_[worker.index];
    const bool is_futile = lane.trial.is_futile();
    if (options_.mergeable != 0 && (lane.has_runs || is_futile) && (lane.has_runs = comes_in_runs(block_of(rows)))) {
      fold_runs(worker, lane, block_of(rows));
    } else if (options_.mergeable == 0 || is_futile) {
      keep(worker, block_of(rows));
    } else {
      const size_t before = lane.owner->size();
      const size_t count = update(worker, table_of(worker), block_of(rows), lane.misses);
      lane.trial.count_probes(count, lane.owner->size() - before);
    }
    lane.trial.count_bytes(rows.size());
    const uint64_t limit = lane.owner->byte_limit();
    if (lane.owner->is_full() && lane.trial.has_outweighed(limit) &&
        2 * limit <= std::min(kLargestGrownTable, job_.memory().sink_limit() / 2))
      lane.owner->raise_limit(2 * limit);
  }

  // Judges by the first records.
  static bool comes_in_runs(Block rows) {
    constexpr size_t kSample = 48;
    size_t count = 0;
    size_t runs = 0;
    for (uint32_t last = 0; count < kSample && !rows.empty(); ++count) {
      const auto record = load<Record>(rows.data());
      runs += static_cast<size_t>(std::exchange(last, record.hash) != record.hash);
      rows.remove_prefix(record.size());
    }
    return 5 * runs <= 2 * count;
  }

  void fold_runs(Worker& worker, Lane& lane, Block rows) {
    if (lane.owner->size() >= kMostRunGroups || lane.owner->is_full()) {
      states_.spread(by_hash(job_.memory().partition_bits()));
      save(worker, *lane.owner);
      lane.owner->clear();
    }
    update(worker, table_of(worker), rows, lane.misses);
  }

  // Returns the number of rows.
  size_t update(Worker& worker, GroupTable& table, Block rows, RecordBuffer& misses) const {
    size_t count = 0;
    for_each_batch<kUpdatedTogether>(rows, [&](std::span<const Record* const> records) {
      const RecordBatch batch{records.data(), records.size()};
      options_.update(&worker, &table, &batch, &misses);
      count += records.size();
    });
    return count;
  }

  void emit(Worker& worker, const GroupTableOwner& owner, size_t piece) const {
    const EntryBatch batch = owner.entries(piece * kEntriesPerTask, kEntriesPerTask);
    pipeline_.run(worker, &batch);
  }

  // Turns the tables into state records, partitioned like the rows. Returns how many bits of the hash that took.
  int save(const std::vector<GroupTableOwner*>& tables) {
    size_t groups = 0;
    for (const GroupTableOwner* owner : tables) groups += owner->size();
    const int needed =
        std::min(job_.memory().partition_bits(), static_cast<int>(std::bit_width(groups / kEntriesPerTask)));
    const int bits = rows_.hash_bits().value_or(states_.hash_bits().value_or(needed));
    if (bits != 0) {
      rows_.spread(by_hash(bits));
      states_.spread(by_hash(bits));
    }
    job_.run_tasks(tables.size(), [&](Worker& worker, uint64_t task) {
      worker.site = pipeline_.site();
      save(worker, *tables[task]);
    });
    return bits;
  }

  void save(Worker& worker, const GroupTableOwner& table) {
    RecordBuffer buffer;
    RecordWriter writer(worker, buffer, [&](std::span<char> states) {
      states_out_ != nullptr ? states_out_->add(worker, block_of(states)) : states_.add(worker, block_of(states));
    });
    const EntryBatch entries = table.entries(0, SIZE_MAX);
    options_.save(&worker, &entries, &buffer);
    writer.release();
  }

  void finish_partitions(Partitions& states, Partitions& rows, int bits) {
    std::vector<size_t> tasks;
    for (size_t partition = 0; partition < rows.size(); ++partition) {
      if (options_.global != 0 || !states[partition].empty() || !rows[partition].empty()) tasks.push_back(partition);
    }
    std::vector<std::optional<Finisher>> finishers(job_.worker_count());
    job_.run_phase(pipeline_, tasks.size(), [&](Worker& worker, uint64_t task) {
      std::optional<Finisher>& finisher = finishers[worker.index];
      if (!finisher) finisher.emplace(worker, options_);
      finish(worker, *finisher, states.take(tasks[task]), rows.take(tasks[task]), bits, UINT64_MAX);
    });
  }

  void finish(Worker& worker, Finisher& finisher, RecordList states, RecordList rows, int used_bits,
              uint64_t parent_bytes) {
    const uint64_t bytes = states.bytes() + rows.bytes();
    const int bits = bits_to_split(job_.memory(), bytes);
    const Partitioner partitioner = by_hash(bits, used_bits);
    std::optional<Partitions> overflow;
    finisher.overflow = [&](Worker& self, Block block) {
      partitioner.scatter(overflow ? *overflow : overflow.emplace(job_, partitioner.count), self, block);
    };
    // Saved states must all fit the table. So must the rows of states that cannot be merged, which grow with them.
    const uint64_t needed = options_.mergeable == 0 ? bytes : 2 * states.bytes();
    std::optional<Partitions> split_states;
    if (options_.global == 0 && needed > job_.memory().work_limit() / 2 && bytes < parent_bytes / 8 * 7) {
      overflow.emplace(job_, partitioner.count);
      split_states.emplace(job_, partitioner.count);
      states.drain(worker, finisher.scratch, [&](Block block) { partitioner.scatter(*split_states, worker, block); });
      split_states->seal();
      rows.drain(worker, finisher.scratch, [&](Block block) { finisher.overflow(worker, block); });
    } else {
      fold(worker, finisher, std::move(states), std::move(rows));
    }
    if (!overflow) return;
    overflow->seal();
    for (size_t partition = 0; partition < overflow->size(); ++partition) {
      RecordList own_states = split_states ? split_states->take(partition) : RecordList();
      if (!own_states.empty() || !(*overflow)[partition].empty())
        finish(worker, finisher, std::move(own_states), overflow->take(partition), used_bits + bits, bytes);
    }
  }

  void fold(Worker& worker, Finisher& finisher, RecordList states, RecordList rows) const {
    finisher.owner.set_unbounded(true);
    if (options_.global != 0 && states.empty() && options_.merge != nullptr) {
      const RecordBatch nothing{};
      options_.merge(&worker, &finisher.table, &nothing);
    }
    states.drain(worker, finisher.scratch, [&](Block block) {
      for_each_batch(block, [&](std::span<const Record* const> records) {
        const RecordBatch batch{records.data(), records.size()};
        options_.merge(&worker, &finisher.table, &batch);
      });
    });
    finisher.owner.set_unbounded(options_.global != 0);
    rows.drain(worker, finisher.scratch,
               [&](Block block) { update(worker, finisher.table, block, finisher.table.overflow); });
    finisher.writer.drain();
    for (size_t piece = 0; piece * kEntriesPerTask < finisher.owner.size(); ++piece)
      emit(worker, finisher.owner, piece);
    finisher.owner.clear();
  }

  const AggregateOptions options_;
  Pipeline& pipeline_;
  std::vector<Lane> lanes_;
  RecordStore rows_;
  RecordStore states_;
};

}  // namespace

Sink* usql_aggregate(Job* job, const AggregateOptions* options, Pipeline* pipeline) {
  return &job->add<Aggregate>(*job, *options, *pipeline);
}

}  // namespace usql::rt

// Every kind of join, for inputs of any size.
//
// If one side is complete before the other has any rows, and fits, it becomes one table, and the other side streams
// through that. Otherwise both are partitioned by hash, and each pair of partitions is joined by one worker, which
// builds on the smaller. A pair that is too large is split again. One that will not split, or that holds much of
// the work, is shared: its table is built a block at a time, and all workers probe each block.
//
// With an empty key there is one bucket, and the same code is a nested loop, or a search of that bucket's ranges.
#include <array>
#include <deque>

#include "runtime/operators/join_table.h"
#include "runtime/operators/partitions.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt {
namespace {

// A nested loop over more rows than this is worth spreading over the workers, even if its other side is one task.
constexpr uint64_t kMostStreamedLoopRows = 64;
constexpr uint64_t kLargestPairTable = uint64_t{32} << 20;
constexpr uint64_t kFilterBitsPerRow = 8;
constexpr size_t kEntriesPerTask = 8192;

class Join;

class JoinSide final : public RecordSink {
 public:
  JoinSide(Job& job, Join& join, Side side, uint64_t offset)
      : RecordSink(job, offset + offsetof(JoinInput, buffer)), offset(offset), store(job), join_(join), side_(side) {}

  void begin_phase() override {
    was_fed = true;
    RecordSink::begin_phase();
  }
  Pipeline* streams_into() const override;
  Pipeline* close() override;
  Crossing crossing() const override;
  void receive(Partitions& sent, bool) override { store.adopt(sent); }
  std::vector<const FilteredKey*> filled_filters() const override;
  void publish_filters(RecordList rows) override;

  const uint64_t offset;
  RecordStore store;
  bool was_fed = false;

 private:
  void take(Worker& worker, std::span<char> records) override;

  Join& join_;
  Side side_;
};

class Join final : public Stage {
 public:
  Join(Job& job, const JoinOptions& options, Pipeline& pipeline)
      : job_(job),
        rules_(options),
        filtered_keys_(options.filtered_keys, options.filtered_key_count),
        pipeline_(pipeline),
        sides_{&job.add<JoinSide>(job, *this, kLeft, options.left_offset),
               &job.add<JoinSide>(job, *this, kRight, options.right_offset)} {
    // A task of a cluster may have run an earlier stage in this process.
    for (const FilteredKey& key : filtered_keys_) *key.filter = {};
  }

  JoinSide& side(Side which) const { return *sides_[which]; }
  Pipeline* streams(Side which) const { return streamed_build_ == other(which) ? &pipeline_ : nullptr; }

  Crossing crossing(Side which) const {
    return {.route = Crossing::Route::kByHash,
            .pipeline = &pipeline_,
            .other_side = &side(other(which)),
            .can_be_copied = !rules_.keeps_any(which),
            .has_key = rules_.has_key()};
  }

  void stream(Worker& worker, Block rows) {
    JoinProbe probe(worker, rules_, table_, *streamed_build_, pipeline_);
    probe.probe(rows);
    if (may_filter_ && probe.often_missed()) start_filtering(worker);
  }

  std::vector<const FilteredKey*> filters_filled_by(Side build) const {
    std::vector<const FilteredKey*> keys;
    for (const FilteredKey& key : filtered_keys_) {
      if (key.side != build) keys.push_back(&key);
    }
    return keys;
  }

  // Whether the side may become a table with ranks, which has no use for partitions.
  bool may_be_ranked(Side which) const { return rules_.only_word.bits != 0 && !side(other(which)).was_fed; }

  // Returns whether one of them tests the whole key. `whole` is the set of that, if it has been made.
  bool publish_filters(Side build, KeySet::Rows rows, bool may_be_relied_on, KeySet* whole = nullptr) {
    bool is_filtered = false;
    for (const FilteredKey* key : filters_filled_by(build)) {
      if (key->is_relied_on != 0 && !may_be_relied_on) continue;
      if (key->filter->bits == nullptr)
        *key->filter = (whole != nullptr ? *whole : key_sets_.emplace_back(job_, key->word, rows)).filter(rows);
      is_filtered = rules_.key_count == 1 && key->filter->bits != nullptr;
    }
    return is_filtered;
  }

  Pipeline* close(Side closed) {
    if (!std::exchange(has_closed_side_, true)) {
      if (side(other(closed)).store.empty()) try_streaming(closed);
      return nullptr;
    }
    if (streamed_build_) {
      finish_table(*streamed_build_);
      job_.memory().charge(-static_cast<int64_t>(charged_));
      job_.memory().unpin(pinned_);
      filter_ = {};
      key_sets_.clear();
    } else {
      join_stored();
    }
    table_ = {};
    return &pipeline_;
  }

 private:
  using Pair = std::array<Partitions*, 2>;

  void try_streaming(Side build) {
    RecordStore& store = side(build).store;
    Partitions& parts = store.finish();
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t resident = 0;
    for (size_t part = 0; part < parts.size(); ++part) {
      count += parts[part].count();
      bytes += parts[part].bytes();
      resident += parts[part].resident_bytes();
    }
    pinned_ = bytes + count * JoinTable::bytes_per_row(rules_);
    if (count > (rules_.tests_every_pair() ? kMostStreamedLoopRows : JoinTable::kMostRows) ||
        !job_.memory().try_pin(pinned_))
      return;
    charged_ = pinned_ - std::min(bytes, resident);
    job_.memory().charge(static_cast<int64_t>(charged_));

    streamed_build_ = build;
    std::vector<RecordList> rows = parts.size() == 1 ? parts.take(0).cut_into_tasks(job_) : parts.take_all();
    KeySet* const whole = rules_.only_word.bits != 0 ? &key_sets_.emplace_back(job_, rules_.only_word, rows) : nullptr;
    const std::optional<KeyRanks> ranks = whole != nullptr ? whole->ranks(rows) : std::nullopt;
    if (!side(build).is_partial()) {
      const bool is_filtered = publish_filters(build, rows, job_.role() == nullptr, whole);
      may_filter_ =
          !is_filtered && !rules_.keeps_unmatched[other(build)] && count * kFilterBitsPerRow <= kMostFilterBits;
    }
    if (!ranks && parts.size() == 1) {
      for (RecordList& list : rows) parts.put(0, std::move(list));
      store.spread_if_large();
      rows = store.finish().take_all();
    }
    table_.plan(rows, 0, rules_, build, ranks, &job_);
    job_.run_tasks(rows.size(),
                   [&](Worker& worker, uint64_t part) { table_.build_part(worker, part, std::move(rows[part])); });
  }

  // A large filter misses the cache, so it is made only once it would drop rows.
  void start_filtering(Worker& worker) {
    const uint64_t bits = std::bit_ceil(std::max<uint64_t>(table_.size() * kFilterBitsPerRow, 512));
    // One worker does this sooner than several that contend for its lines, and the others go on without.
    if (!is_filter_claimed_ && !is_filter_claimed_.exchange(true)) {
      table_.fill_filter(filter_.zeroed(bits / 64), bits - 1);
      is_filter_ready_ = true;
    }
    if (!is_filter_ready_) return;
    auto& input = worker.local<JoinInput>(side(other(*streamed_build_)).offset);
    input.filter = filter_.data();
    input.filter_mask = bits - 1;
  }

  // Gives the build rows that come out alone, and frees them all.
  void finish_table(Side build) {
    const size_t size = rules_.keeps_any(build) ? table_.size() : 0;
    job_.run_phase(pipeline_, (size + kEntriesPerTask - 1) / kEntriesPerTask, [&](Worker& worker, uint64_t task) {
      JoinProbe(worker, rules_, table_, build, pipeline_)
          .emit_build_rows(task * kEntriesPerTask, std::min(size, (task + 1) * kEntriesPerTask));
    });
    table_.release(job_.worker(0));
  }

  void join_stored() {
    for (const Side each : {kLeft, kRight}) {
      if (!side(other(each)).store.is_spread()) side(each).store.spread_if_large();
    }
    used_bits_ = side(kLeft).store.hash_bits().value_or(side(kRight).store.hash_bits().value_or(0));
    if (used_bits_ != 0) {
      for (JoinSide* each : sides_) each->store.spread(by_hash(used_bits_));
    }
    const Pair pair{&side(kLeft).store.finish(), &side(kRight).store.finish()};
    fair_share_ = (pair[kLeft]->work_size() + pair[kRight]->work_size()) / (2 * job_.worker_count());
    join_partitions(pair, UINT64_MAX);
  }

  static Side smaller(Pair pair, size_t partition) {
    return (*pair[kLeft])[partition].work_size() < (*pair[kRight])[partition].work_size() ? kLeft : kRight;
  }

  void join_partitions(Pair pair, uint64_t parent_size) {
    const uint64_t table_limit = std::min(kLargestPairTable, job_.memory().work_limit());
    std::vector<size_t> tasks;
    std::vector<size_t> large;
    for (size_t partition = 0; partition < pair[kLeft]->size(); ++partition) {
      const Side build = smaller(pair, partition);
      const RecordList& built = (*pair[build])[partition];
      const RecordList& probed = (*pair[other(build)])[partition];
      if (probed.empty() || (built.empty() && !rules_.keeps_unmatched[other(build)])) {
        pair[other(build)]->take(partition).release(job_.worker(0));
      } else {
        (built.work_size() <= table_limit && probed.work_size() <= fair_share_ ? tasks : large).push_back(partition);
      }
    }
    join_in_tasks(pair, tasks);
    for (const size_t partition : large) {
      const Side build = smaller(pair, partition);
      const uint64_t size = (*pair[build])[partition].work_size();
      if (size <= table_limit || size > parent_size / 8 * 7 || !rules_.has_key()) {
        join_shared(pair, partition, build);
        continue;
      }
      const Partitioner partitioner = by_group(bits_to_split(job_.memory(), size), ++round_);
      const auto left = split(job_, *pair[kLeft], partition, partitioner);
      const auto right = split(job_, *pair[kRight], partition, partitioner);
      join_partitions({left.get(), right.get()}, size);
    }
  }

  void build_whole(Worker& worker, JoinTable& table, RecordList rows, Side build) const {
    table.plan({&rows, 1}, used_bits_, rules_, build);
    table.build_part(worker, 0, std::move(rows));
  }

  void join_in_tasks(Pair pair, const std::vector<size_t>& tasks) {
    std::vector<JoinTable> tables(job_.worker_count());
    std::vector<Buffer<>> scratch(job_.worker_count());
    job_.run_phase(pipeline_, tasks.size(), [&](Worker& worker, uint64_t task) {
      JoinTable& table = tables[worker.index];
      const Side build = smaller(pair, tasks[task]);
      build_whole(worker, table, pair[build]->take(tasks[task]), build);
      JoinProbe probe(worker, rules_, table, build, pipeline_);
      pair[other(build)]->take(tasks[task]).drain(worker, scratch[worker.index], [&](Block rows) {
        probe.probe(rows);
      });
      if (rules_.keeps_any(build)) probe.emit_build_rows(0, table.size());
      table.release(worker);
    });
  }

  void join_shared(Pair pair, size_t partition, Side build) {
    job_.memory().make_room();
    const uint64_t block_size = std::min(job_.memory().work_limit() * job_.worker_count(), JoinTable::kMostRows);
    std::vector<RecordList> blocks = pair[build]->take(partition).cut(block_size);
    if (blocks.empty()) blocks.emplace_back();
    std::vector<RecordList> pieces = pair[other(build)]->take(partition).cut_into_tasks(job_);
    std::vector<ProbeHistory> histories(pieces.size());
    std::vector<Buffer<>> scratch(job_.worker_count());
    for (RecordList& block : blocks) {
      const bool is_last = &block == &blocks.back();
      build_whole(job_.worker(0), table_, std::move(block), build);
      job_.run_phase(pipeline_, pieces.size(), [&](Worker& worker, uint64_t task) {
        ProbeHistory& history = histories[task];
        history = {std::move(history.matched), 0, is_last};
        if (rules_.keeps_any(other(build))) history.matched.resize(pieces[task].count());
        JoinProbe probe(worker, rules_, table_, build, pipeline_);
        for (const Extent& extent : pieces[task].extents()) probe.probe(extent.read(scratch[worker.index]), &history);
        if (is_last) pieces[task].release(worker);
      });
      finish_table(build);
    }
  }

  Job& job_;
  const JoinRules rules_;
  const std::span<const FilteredKey> filtered_keys_;
  Pipeline& pipeline_;
  const std::array<JoinSide*, 2> sides_;
  bool has_closed_side_ = false;
  // The table that all workers share.
  JoinTable table_;

  std::optional<Side> streamed_build_;
  bool may_filter_ = false;
  std::atomic<bool> is_filter_claimed_ = false;
  std::atomic<bool> is_filter_ready_ = false;
  Buffer<uint64_t> filter_;
  std::deque<KeySet> key_sets_;
  uint64_t pinned_ = 0;
  uint64_t charged_ = 0;

  int used_bits_ = 0;
  uint64_t fair_share_ = 0;
  uint64_t round_ = 0;
};

Pipeline* JoinSide::streams_into() const { return rows_out_ != nullptr ? nullptr : join_.streams(side_); }
Crossing JoinSide::crossing() const { return join_.crossing(side_); }
Pipeline* JoinSide::close() { return join_.close(side_); }

std::vector<const FilteredKey*> JoinSide::filled_filters() const { return join_.filters_filled_by(side_); }

void JoinSide::publish_filters(RecordList rows) { join_.publish_filters(side_, rows.cut_into_tasks(job_), true); }

void JoinSide::take(Worker& worker, std::span<char> records) {
  if (rows_out_ != nullptr) return rows_out_->add(worker, block_of(records));
  if (streams_into() != nullptr) return join_.stream(worker, block_of(records));
  store.add_by_hash(worker, block_of(records), join_.may_be_ranked(side_));
}

}  // namespace

void usql_join(Job* job, const JoinOptions* options, Pipeline* pipeline, Sink** left, Sink** right) {
  const Join& join = job->add<Join>(*job, *options, *pipeline);
  *left = &join.side(kLeft);
  *right = &join.side(kRight);
}

}  // namespace usql::rt

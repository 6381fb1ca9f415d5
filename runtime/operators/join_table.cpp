// A batch of rows walks its buckets in step, to one entry with the right tag in each round. Each loop fetches for its
// later rows, and lists are compacted by arithmetic, so neither memory latency nor the length of buckets stalls it.
#include "runtime/operators/join_table.h"

#include <array>
#include <numeric>

#include "runtime/job/machine.h"
#include "stdlib/core/exception.h"

namespace usql::rt {

namespace {

// Too many prefetches at once are dropped, and no work is done while they wait.
template <size_t kDistance, class Fetch, class Visit>
USQL_INLINE inline void fetching_ahead(size_t count, Fetch fetch, Visit visit) {
  for (size_t index = 0; index < std::min(kDistance, count); ++index) fetch(index);
  for (size_t index = 0; index < count; ++index) {
    if (index + kDistance < count) fetch(index + kDistance);
    visit(index);
  }
}

constexpr uint32_t kEntriesPerStep = block::kSize / sizeof(uint64_t);

// The top bit of byte i says whether entry i has the tag.
USQL_INLINE inline uint32_t tagged(const uint64_t* entries, uint32_t count, uint16_t tag) {
  using Quarters = uint16_t __attribute__((vector_size(block::kSize)));
  Quarters quarters;
  std::memcpy(&quarters, entries, sizeof quarters);
  return block::mask(reinterpret_cast<block::AlignedBytes>(quarters == tag)) & 0x80808080 &
         block::first(count * sizeof(uint64_t));
}

// A row for which this throws meets all others, so that the condition itself decides whether that is an error.
Bounds bounds_of(Worker& worker, FindBounds find, const Record* row) {
  const Arena::Mark mark = worker.row_arena.mark();
  try {
    Bounds bounds{UINT64_MAX, 0};
    find(&worker, row, &bounds);
    return bounds;
  } catch (const DotNetException&) {
    worker.row_arena.release(mark);
    return {0, UINT64_MAX};
  }
}

}  // namespace

JoinRules::JoinRules(const JoinOptions& options)
    : matches(options.matches),
      find_bounds{options.left_bounds, options.right_bounds},
      key_count(options.key_count),
      only_word(options.only_word) {
  using enum JoinKind;
  const JoinKind kind = options.kind;
  gives_pairs = kind == kInner || kind == kLeftOuter || kind == kRightOuter || kind == kFullOuter;
  keeps_matched[kLeft] = kind == kLeftSemi;
  keeps_matched[kRight] = kind == kRightSemi;
  keeps_unmatched[kLeft] = kind == kLeftOuter || kind == kFullOuter || kind == kLeftAnti;
  keeps_unmatched[kRight] = kind == kRightOuter || kind == kFullOuter || kind == kRightAnti;
}

void JoinTable::plan(std::span<const RecordList> parts, int used_bits, const JoinRules& rules, Side build,
                     std::optional<KeyRanks> ranks, Job* idle) {
  const auto reserve = [idle](auto& buffer, size_t count) {
    return idle != nullptr ? idle->reserve_together(buffer, count) : buffer.reserve(count);
  };
  part_starts_ = {0};
  for (const RecordList& part : parts) part_starts_.push_back(static_cast<uint32_t>(size() + part.count()));
  parts_.resize(parts.size());
  ranks_ = ranks;
  used_bits_ = used_bits;
  bucket_bits_ = static_cast<int>(std::bit_width(std::max(size(), parts.size())));
  if (!ranks) reserve(bucket_starts_, (size_t{1} << bucket_bits_) + 1)[0] = 0;
  reserve(entries_, size());
  if (rules.keeps_any(build)) marks_.zeroed(size());
  find_bounds_ = ranks ? nullptr : rules.find_bounds[build];
  if (find_bounds_ != nullptr) ranges_.reserve(size());
}

void JoinTable::build_part(Worker& worker, size_t part, RecordList rows) {
  if (part == 0 && rows.count() != 0) typical_size_ = std::clamp<uint64_t>(rows.bytes() / rows.count(), 0, 256);
  parts_[part].load(std::move(rows));
  const auto for_each_row = [&](auto visit) {
    for (const Block block : parts_[part].blocks()) for_each_record(block, visit);
  };
  if (ranks_) {
    return for_each_row([ranks = *ranks_, entries = entries_.data()](const Record* row) {
      entries[ranks.place_of(ranks.bit_of(row)).rank] = reinterpret_cast<uintptr_t>(row);
    });
  }
  // A counting sort. Each bucket's count becomes its start, and then moves to its end as its rows are placed.
  uint32_t* const ends = bucket_starts_.data() + 1;
  const size_t bucket_count = (size_t{1} << bucket_bits_) / parts_.size();
  const std::span own(ends + part * bucket_count, bucket_count);
  std::ranges::fill(own, 0);
  for_each_row([&](const Record* row) { ++ends[bucket_of(row->hash)]; });
  uint32_t start = part_starts_[part];
  for (uint32_t& end : own) start += std::exchange(end, start);
  for_each_row([&](const Record* row) {
    const uint32_t hash = row->hash;
    entries_[ends[bucket_of(hash)]++] = uint64_t{hash} << kAddressBits | reinterpret_cast<uintptr_t>(row);
  });
  if (find_bounds_ == nullptr) return;
  const auto of_entry = [&](uint64_t entry) { return bounds_of(worker, find_bounds_, record_of(entry)); };
  for (uint32_t begin = part_starts_[part]; const uint32_t end : own) {
    if (is_indexed(end - begin)) ranges_.add({entries_.data() + begin, end - begin}, begin, of_entry);
    begin = end;
  }
}

void JoinTable::release(Worker& worker) {
  for (LoadedRecords& part : parts_) part.release(worker);
}

void JoinTable::fill_filter(uint64_t* filter, uint64_t mask) const {
  const auto add = [=](const Record* row) { filter[(row->hash & mask) / 64] |= uint64_t{1} << row->hash % 64; };
  for (const LoadedRecords& part : parts_) {
    for (const Block block : part.blocks()) for_each_record(block, add);
  }
}

void JoinProbe::probe(Block block, ProbeHistory* history) {
  const Side side = other(build_);
  for_each_batch(block, [&](std::span<const Record* const> rows) {
    std::fill_n(matched_, rows.size(), false);
    if (history != nullptr && rules_.keeps_any(side))
      std::copy_n(history->matched.begin() + static_cast<ptrdiff_t>(history->position), rows.size(), matched_);
    if (table_.ranks_) {
      with_best_instructions([&]() USQL_INLINE_LAMBDA { match_ranks(rows); });
    } else {
      rules_.has_key() || table_.is_indexed(table_.size()) ? match_batch(rows) : match_all(rows);
    }
    probed_ += rows.size();
    hits_ += static_cast<uint64_t>(std::count(matched_, matched_ + rows.size(), true));
    if (!rules_.keeps_any(side)) return;
    for (size_t index = 0; index < rows.size(); ++index) {
      if (history != nullptr) history->matched[history->position++] = matched_[index];
      if ((history == nullptr || history->is_last_block) && rules_.keeps(side, matched_[index]))
        add(nullptr, rows[index]);
    }
  });
  flush();
}

void JoinProbe::match_batch(std::span<const Record* const> rows) {
  const uint32_t* const starts = table_.bucket_starts_.data();
  const uint64_t* const entries = table_.entries_.data();
  const auto bucket_of = [&](size_t index) { return starts + table_.bucket_of(rows[index]->hash); };
  Cursor cursors[kBatchSize];
  size_t active = 0;
  fetching_ahead<32>(
      rows.size(), [&](size_t index) { __builtin_prefetch(bucket_of(index)); },
      [&](size_t index) {
        const auto [at, end] = load<std::array<uint32_t, 2>>(bucket_of(index));
        cursors[active] = {at, end, static_cast<uint16_t>(rows[index]->hash), static_cast<uint16_t>(index)};
        active += at != end;
      });
  if (rules_.has_bounds()) active = match_ranges(rows, {cursors, active});

  while (active != 0) {
    worker_.job->check_cancelled(worker_);
    Candidate candidates[kBatchSize];
    size_t found = 0;
    const size_t count = std::exchange(active, 0);
    fetching_ahead<16>(
        count,
        [&](size_t index) {
          __builtin_prefetch(entries + cursors[index].at);
          __builtin_prefetch(entries + cursors[index].at + kEntriesPerStep - 1);
        },
        [&](size_t index) {
          Cursor cursor = cursors[index];
          const uint32_t tags = tagged(entries + cursor.at, cursor.end - cursor.at, cursor.tag);
          candidates[found] = {cursor.at + std::countr_zero(tags) / 8U, cursor.index, static_cast<uint16_t>(active)};
          found += tags != 0;
          cursor.at += std::countr_zero(tags & (tags - 1)) / 8U;
          cursors[active] = cursor;
          active += cursor.at < cursor.end;
        });
    fetching_ahead<12>(
        found, [&](size_t index) { table_.prefetch(JoinTable::record_of(entries[candidates[index].entry])); },
        [&](size_t index) {
          const auto [entry, row, place] = candidates[index];
          const Record* built = JoinTable::record_of(entries[entry]);
          if (!in_same_group(built, rows[row]) || test_pair(entry, built, rows[row], row)) return;
          if (cursors[place].index == row) cursors[place].end = cursors[place].at;
        });
  }
}

// Finishes the cursors whose buckets are indexed, and returns the number of the others, which then come first.
size_t JoinProbe::match_ranges(std::span<const Record* const> rows, std::span<Cursor> cursors) {
  RangeIndex::Search searches[kBatchSize];
  size_t count = 0;
  size_t others = 0;
  for (const Cursor cursor : cursors) {
    if (table_.is_indexed(cursor.end - cursor.at)) {
      const Bounds bounds = bounds_of(worker_, rules_.find_bounds[other(build_)], rows[cursor.index]);
      searches[count++] = {bounds, cursor.at, cursor.end, cursor.index};
    } else {
      cursors[others++] = cursor;
    }
  }
  table_.ranges_.narrow({searches, count});
  const auto last_entry = [&](size_t index) { return &table_.entries_[std::max(searches[index].end, 1U) - 1]; };
  for (size_t index = 0; index < count; ++index) __builtin_prefetch(last_entry(index));
  fetching_ahead<12>(
      count, [&](size_t index) { table_.prefetch(JoinTable::record_of(*last_entry(index))); },
      [&](size_t index) {
        worker_.job->check_cancelled(worker_);
        const size_t row = searches[index].row;
        table_.ranges_.walk(searches[index], [&](size_t entry) {
          const Record* built = JoinTable::record_of(table_.entries_[entry]);
          return !in_same_group(built, rows[row]) || test_pair(entry, built, rows[row], row);
        });
      });
  return others;
}

USQL_INLINE inline void JoinProbe::match_ranks(std::span<const Record* const> rows) {
  const KeyRanks ranks = table_.ranks_.value();
  const uint64_t* const entries = table_.entries_.data();
  Candidate candidates[kBatchSize];
  size_t found = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    const auto [rank, is_present] = ranks.place_of(ranks.bit_of(rows[index]));
    __builtin_prefetch(entries + rank);
    candidates[found] = {rank, static_cast<uint16_t>(index)};
    found += is_present;
  }
  fetching_ahead<12>(
      found, [&](size_t index) { table_.prefetch(JoinTable::record_of(entries[candidates[index].entry])); },
      [&](size_t index) USQL_INLINE_LAMBDA {
        const auto [entry, row, place] = candidates[index];
        const Record* built = JoinTable::record_of(entries[entry]);
        // A null has the word of some value.
        if (ranks.word.offset == 0 || in_same_group(built, rows[row])) test_pair(entry, built, rows[row], row);
      });
}

// With no key, each entry meets every row that is still open.
void JoinProbe::match_all(std::span<const Record* const> rows) {
  uint16_t open[kBatchSize];
  std::iota(open, open + rows.size(), 0);
  for (size_t entry = 0, count = rows.size(); entry < table_.size() && count != 0; ++entry) {
    worker_.job->check_cancelled(worker_);
    const Record* built = JoinTable::record_of(table_.entries_[entry]);
    for (const uint16_t index : std::span(open, std::exchange(count, 0))) {
      open[count] = index;
      count += test_pair(entry, built, rows[index], index);
    }
  }
}

// Returns whether the row must see the rest of its bucket.
USQL_INLINE inline bool JoinProbe::test_pair(size_t entry, const Record* built, const Record* row, size_t index) {
  const bool marks = rules_.keeps_any(build_);
  const auto mark = [&] { return std::atomic_ref(table_.marks_[entry]); };
  const bool is_marked = marks && mark().load(std::memory_order_relaxed) != 0;
  // Where only the key counts, whoever marked this entry goes on to mark the rest of its key.
  if (is_marked && !rules_.gives_pairs) return rules_.matches != nullptr;
  if (rules_.matches != nullptr &&
      !rules_.matches(&worker_, build_ == kLeft ? built : row, build_ == kLeft ? row : built))
    return true;
  matched_[index] = true;
  if (marks && !is_marked) mark().store(1, std::memory_order_relaxed);
  if (rules_.gives_pairs) add(built, row);
  return rules_.gives_pairs || marks;
}

void JoinProbe::emit_build_rows(size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    if (!rules_.keeps(build_, table_.marks_[at] != 0)) continue;
    const Record* built = JoinTable::record_of(table_.entries_[at]);
    table_.prefetch(built);
    add(built, nullptr);
  }
  flush();
}

USQL_INLINE inline void JoinProbe::add(const Record* built, const Record* probed) {
  found_[build_][found_count_] = built;
  found_[other(build_)][found_count_] = probed;
  if (++found_count_ == kBatchSize) flush();
}

void JoinProbe::flush() {
  const PairBatch batch{found_[kLeft], found_[kRight], std::exchange(found_count_, 0)};
  if (batch.count != 0) pipeline_.run(worker_, &batch);
}

}  // namespace usql::rt

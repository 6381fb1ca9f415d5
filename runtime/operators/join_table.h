// The hash table of a join, and the probing of it.
//
// The table is built once and never grows. Its entries are sorted by bucket, and a bucket is a range of them, so
// duplicates of a key lie side by side and cost other keys nothing. Buckets follow the top bits of the hash, as
// partitions do, so workers build the parts of one table without meeting.
// Where the condition gives bounds, a long bucket is also indexed by those.
// Where the keys have ranks, there are no buckets: a key's rank is the place of its one entry.
#pragma once

#include <bit>

#include "runtime/operators/key_set.h"
#include "runtime/operators/range_index.h"

namespace usql::rt {

enum Side : size_t { kLeft, kRight };

constexpr Side other(Side side) { return side == kLeft ? kRight : kLeft; }

// What a kind of join gives.
struct JoinRules {
  explicit JoinRules(const JoinOptions& options);

  bool has_key() const { return key_count != 0; }
  bool has_bounds() const { return find_bounds[kLeft] != nullptr; }
  bool tests_every_pair() const { return !has_key() && !has_bounds(); }
  // Whether a row comes out alone, once it is known whether anything matched it.
  bool keeps(Side side, bool is_matched) const { return is_matched ? keeps_matched[side] : keeps_unmatched[side]; }
  bool keeps_any(Side side) const { return keeps_matched[side] || keeps_unmatched[side]; }

  decltype(JoinOptions::matches) matches;
  FindBounds find_bounds[2];
  uint64_t key_count;
  KeyWord only_word;
  bool gives_pairs;
  bool keeps_matched[2];
  bool keeps_unmatched[2];
};

class JoinTable {
 public:
  static constexpr uint64_t kMostRows = uint64_t{1} << 30;
  // What the index adds for each row, at most.
  static uint64_t bytes_per_row(const JoinRules& rules) {
    return 20 + (rules.has_bounds() ? RangeIndex::kBytesPerRow : 0);
  }

  // Without `ranks` there is one part, or one for each partition by hash. In a table of one part, all rows may share
  // the top `used_bits` of their hash. Where no task is running, `idle` lends its workers.
  void plan(std::span<const RecordList> parts, int used_bits, const JoinRules& rules, Side build,
            std::optional<KeyRanks> ranks = {}, Job* idle = nullptr);
  void build_part(Worker& worker, size_t part, RecordList rows);
  void release(Worker& worker);

  // Sets the bit of each hash.
  void fill_filter(uint64_t* filter, uint64_t mask) const;
  size_t size() const { return part_starts_.back(); }

 private:
  friend class JoinProbe;

  // An entry is a record's address, with the low bits of its hash on top.
  static constexpr int kAddressBits = 48;

  static const Record* record_of(uint64_t entry) {
    return reinterpret_cast<const Record*>(entry & ((uint64_t{1} << kAddressBits) - 1));
  }
  // Comparing its key, or copying its last string, reads a block further than the record goes.
  USQL_INLINE void prefetch(const Record* record) const {
    const char* bytes = reinterpret_cast<const char*>(record);
    const size_t last = typical_size_ + block::kSize - 1;
    for (size_t offset = 0; offset < last; offset += 64) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + last);
  }
  bool is_indexed(size_t bucket_size) const {
    return find_bounds_ != nullptr && bucket_size >= RangeIndex::kShortestRun;
  }
  size_t bucket_of(uint32_t hash) const { return uint64_t{std::rotl(hash, used_bits_)} >> (32 - bucket_bits_); }

  std::vector<LoadedRecords> parts_;
  std::vector<uint32_t> part_starts_;
  size_t typical_size_ = block::kSize;  // Of a record.
  std::optional<KeyRanks> ranks_;
  int used_bits_ = 0;
  int bucket_bits_ = 0;
  Buffer<uint32_t> bucket_starts_;
  Buffer<uint64_t> entries_;
  Buffer<uint8_t> marks_;  // Whether each entry has matched.
  FindBounds find_bounds_ = nullptr;
  RangeIndex ranges_;
};

// Which probe rows have matched, where the build side comes in several blocks.
struct ProbeHistory {
  std::vector<bool> matched;
  size_t position = 0;
  bool is_last_block = false;
};

// One worker's use of a table. Everything it finds has reached the pipeline by the time a call returns.
class JoinProbe {
 public:
  JoinProbe(Worker& worker, const JoinRules& rules, const JoinTable& table, Side build, const Pipeline& pipeline)
      : worker_(worker), rules_(rules), table_(table), build_(build), pipeline_(pipeline) {}

  void probe(Block rows, ProbeHistory* history = nullptr);
  // Once every probe is done: gives those of the entries from `begin` to `end` that come out alone.
  void emit_build_rows(size_t begin, size_t end);
  // Whether over a third of the rows probed have matched nothing.
  bool often_missed() const { return 3 * hits_ < 2 * probed_; }

 private:
  // A row's way through its bucket.
  struct Cursor {
    uint32_t at;
    uint32_t end;
    uint16_t tag;
    uint16_t index;
  };

  // An entry that has a row's tag.
  struct Candidate {
    uint32_t entry;
    uint16_t index;
    uint16_t cursor;  // Another row's, if this one has no more entries to see.
  };

  void match_batch(std::span<const Record* const> rows);
  size_t match_ranges(std::span<const Record* const> rows, std::span<Cursor> cursors);
  void match_ranks(std::span<const Record* const> rows);
  void match_all(std::span<const Record* const> rows);
  bool test_pair(size_t entry, const Record* built, const Record* row, size_t index);
  void add(const Record* built, const Record* probed);
  void flush();

  Worker& worker_;
  const JoinRules& rules_;
  const JoinTable& table_;
  const Side build_;
  const Pipeline& pipeline_;
  bool matched_[kBatchSize];
  const Record* found_[2][kBatchSize];
  size_t found_count_ = 0;
  uint64_t probed_ = 0;
  uint64_t hits_ = 0;
};

}  // namespace usql::rt

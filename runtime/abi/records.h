// Records: the one form in which rows wait, in memory or on disk, and the stages that take them.
//
// A record is relocatable: it holds its strings and has no pointers. Records are packed with no alignment, and
// kPadding bytes after any record can be read. Only generated code knows what a record's payload means.
#pragma once

#include "runtime/abi/job.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

// A key, which may be empty, follows this header, and the payload follows the key. Keys compare as unsigned bytes, and
// none is a prefix of another. The first `group_size` bytes are what `hash` covers: a join's key, or a window's
// PARTITION BY.
struct [[gnu::packed]] Record {
  // Most records have their size in the low half of `sizes`, then a byte for their group's and one for their key's. Any
  // other has its size after kLarge, and ends in a Trailer.
  static constexpr uint32_t kLarge = 0xF0000000;
  struct Trailer {
    uint32_t group_size;
    uint32_t key_size;
  };

  uint32_t sizes;
  uint32_t hash;  // Of the key that brings rows together; all of its bits are good.

  USQL_INLINE bool is_large() const { return __builtin_expect(sizes >= kLarge, 0) != 0; }
  USQL_INLINE uint32_t size() const { return is_large() ? sizes - kLarge : sizes & 0xFFFF; }
  USQL_INLINE uint32_t group_size() const { return is_large() ? trailer().group_size : sizes >> 16 & 0xFF; }
  USQL_INLINE uint32_t key_size() const { return is_large() ? trailer().key_size : sizes >> 24; }
  USQL_INLINE const char* payload_end() const {
    return reinterpret_cast<const char*>(this) + size() - (is_large() ? sizeof(Trailer) : 0);
  }
  USQL_INLINE Trailer trailer() const { return load<Trailer>(payload_end()); }

  // Fills in the header of a record that is written up to `end`, and returns its true end.
  USQL_INLINE static char* close(char* start, char* end, uint32_t hash, uint32_t group_size, uint32_t key_size) {
    const auto size = static_cast<uint32_t>(end - start);
    if (size > 0xFFFF || key_size >= kLarge >> 24) [[unlikely]] {
      store(start, Record{kLarge + size + uint32_t{sizeof(Trailer)}, hash});
      store(end, Trailer{group_size, key_size});
      return end + sizeof(Trailer);
    }
    store(start, Record{size | group_size << 16 | key_size << 24, hash});
    return end;
  }
};

// Where one worker writes records for one sink: a small buffer in its locals, which the sink empties.
// Generated code writes at `cursor`, may overrun by kPadding bytes, and then advances `cursor`.
struct RecordBuffer {
  char* cursor;
  char* limit;
  class RecordWriter* writer;
};

struct RecordBatch {
  const Record* const* records;
  uint64_t count;
};

// Joined rows. A side with no match, and the side that a semijoin does not keep, is null.
struct PairBatch {
  const Record* const* left;
  const Record* const* right;
  uint64_t count;
};

enum class JoinKind : uint32_t {
  kInner,
  kLeftOuter,
  kRightOuter,
  kFullOuter,
  kLeftSemi,
  kLeftAnti,
  kRightSemi,
  kRightAnti,
};

// One side of a join, in a worker's locals. Once the other side is complete, `filter` may become a bit set of its
// hashes: a row whose bit `hash & filter_mask` is clear matches nothing and need not be written.
struct JoinInput {
  RecordBuffer buffer;
  const uint64_t* filter;
  uint64_t filter_mask;
};

// Says of a value whether the side of a join that is complete may have it in one of its keys. Generated code asks this
// of the other side's rows as early as it can, even before other joins and aggregates.
struct KeyFilter {
  // A value's bit is `(word - least) * factor >> shift`, where its word is that of runtime/inline/order.h.
  const uint8_t* bits;  // Null until that side is complete, and if it is too large.
  uint64_t least;
  uint64_t span;
  uint64_t factor;
  uint64_t shift;
};

// Where a value of at most 8 bytes lies in a record's key.
struct KeyWord {
  uint32_t offset;
  uint32_t bits;
};

struct FilteredKey {
  KeyFilter* filter;
  uint64_t side;  // Whose rows are asked about: 0 for the left.
  KeyWord word;
  // 1 if every later test of it must see what an earlier one saw, also in a later stage of a cluster.
  uint64_t is_relied_on = 0;
};

// Two rows match only if the `low` of each is at most the `high` of the other.
struct Bounds {
  uint64_t low;
  uint64_t high;
};
// Leaves them as they are for a row that can match nothing. It may throw as the condition would.
using FindBounds = void (*)(WorkerState* worker, const Record* row, Bounds* bounds);

struct JoinOptions {
  JoinKind kind;
  // The rest of the ON condition, or null. With an empty key and no bounds this is a nested loop.
  bool (*matches)(WorkerState* worker, const Record* left, const Record* right);
  uint64_t left_offset;  // Of each JoinInput.
  uint64_t right_offset;
  uint64_t key_count;
  uint64_t filtered_key_count;
  const FilteredKey* filtered_keys;
  KeyWord only_word;  // Where the key is one such value, with or without a flag for null; else it has no bits.
  // Both are null where the condition gives no bounds.
  FindBounds left_bounds = nullptr;
  FindBounds right_bounds = nullptr;
};

// Some rows of a group that is too large for one task.
struct GroupSlice {
  uint64_t begin;
  uint64_t end;
  // The first row that ties with the slice's first, and the row after the last that ties with its last.
  uint64_t peers_begin;
  uint64_t peers_end;
  uint64_t stride;  // The rows of each slice but the last.
  char* summaries;  // One for each slice of the group.
};

// The rows of one window partition, in order. `records` is null for a partition too large for memory, whose rows
// usql_group_fetch reads in any order; such a row stays valid while up to `SortOptions::cursors` others are fetched.
struct GroupBatch {
  const Record* const* records;
  uint64_t count;
  class PageReader* paged = nullptr;
  const GroupSlice* slice = nullptr;  // If not all of the rows are to be given.
};

// The input of a sort, in a worker's locals. With a limit and no groups, a row is not wanted if the first eight bytes
// of its key, as a big-endian number with every bit inverted, are below `floor`.
struct SortInput {
  RecordBuffer buffer;
  uint64_t floor;
};

enum class Numbering : uint32_t { kRowNumber, kRank, kDenseRank };

// Every sort key ends in 8 bytes of WorkerState::sequence, so no two are equal.
struct SortOptions {
  // 0: one order over all rows, in RecordBatches whose tasks follow that order. 1: a GroupBatch for each group.
  uint32_t grouped;
  uint32_t cursors;
  uint64_t offset;         // Rows to skip; ungrouped only.
  uint64_t limit;          // Rows to keep after those, in each group; UINT64_MAX for all.
  uint64_t locals_offset;  // Of the SortInput.
  // How a group's rows count toward the limit. With ranks, some rows past it may be given too.
  Numbering numbering = Numbering::kRowNumber;
  // 0 if a group cannot be given in slices.
  uint64_t least_slice_rows = 0;
  // Where rows depend on all before them, this is first called for each slice, to fill its zeroed summary.
  void (*summarize)(WorkerState* worker, const GroupBatch* batch, char* summary) = nullptr;
  uint64_t summary_size = 0;
};

// The groups of an aggregate: an open-addressing index over dense entries. Generated code probes it itself, from
// `slots[hash & slot_mask]` upward with wrap-around. An entry starts with its 32-bit hash; the rest is generated
// code's, and may point into `arena`.
struct GroupTable {
  const uint32_t* slots;  // 0 for a free slot, else an entry's offset from `entries`.
  uint64_t slot_mask;
  char* entries;
  // Set once the table has outgrown the cache or its room. Pipelines then send every row to `overflow` without
  // looking, and the stage folds them a batch at a time, with their entries prefetched.
  uint64_t bypass;
  uint64_t is_large;  // For the cache.
  Arena* arena;
  // Takes the rows that a pipeline does not fold itself, as they came.
  RecordBuffer overflow;
  class GroupTableOwner* owner;
};

// Consecutive entries of a GroupTable.
struct EntryBatch {
  const char* entries;
  uint64_t count;
};

struct AggregateOptions {
  uint64_t entry_size;  // A multiple of 8.
  // 0 where partial states cannot be merged: every row then takes the way through `overflow`.
  uint32_t mergeable;
  // 1 where there is no key: `merge` is then called at least once, with an empty batch if need be.
  uint32_t global;
  // Writes a state record for each entry.
  void (*save)(WorkerState* worker, const EntryBatch* entries, RecordBuffer* out);
  // Folds state records into a table, which must take them all.
  void (*merge)(WorkerState* worker, GroupTable* table, const RecordBatch* states);
  // Folds rows from `overflow` into a table; those that find no room go to `misses`.
  void (*update)(WorkerState* worker, GroupTable* table, const RecordBatch* rows, RecordBuffer* misses);
  uint64_t locals_offset;  // Of the GroupTable.
};

extern "C" {

// These are the functions of Record.
char* usql_record_close(char* start, char* end, uint32_t hash, uint32_t group_size, uint32_t key_size);
uint64_t usql_record_group_size(const Record* record);
uint64_t usql_record_key_size(const Record* record);
const char* usql_record_payload_end(const Record* record);

// Empties the buffer into its sink, and leaves room for at least `size` bytes. Refuses a record of 256 MB.
void usql_records_flush(RecordBuffer* buffer, uint64_t size);

// Passes records straight on, as RecordBatches: the meeting point of a UNION ALL.
Sink* usql_relay(Job* job, uint64_t locals_offset, Pipeline* pipeline);

// Gives PairBatches. The side that is complete first is the build side; if both are, the smaller one.
void usql_join(Job* job, const JoinOptions* options, Pipeline* pipeline, Sink** left, Sink** right);

Sink* usql_sort(Job* job, const SortOptions* options, Pipeline* pipeline);
const Record* usql_group_fetch(PageReader* reader, uint64_t index);

// Gives EntryBatches.
Sink* usql_aggregate(Job* job, const AggregateOptions* options, Pipeline* pipeline);
// Adds an entry, zeroed but for its hash, and returns it; any pointer in the table may change. Returns null where
// the table is full, and goes on doing so, so that a table whose groups are given out has all of their rows.
// A table that is being merged into, or is global, is never full.
char* usql_group_insert(GroupTable* table, uint32_t hash);
}

}  // namespace usql::rt

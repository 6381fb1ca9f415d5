// How rows cross between tasks. A task writes one file of parcels, and lists them in its report.
//
// A parcel is a block of records, or a piece of an output. To its receiver, a block of records is as if it had spilled
// that itself. Records that go by hash are addressed to a task, and where there are few tasks, to one of its
// partitions. Those of a sort go in ranges that the first sender has cut, or in others where those turn out uneven. The
// receivers choose their own ranges from the list of all parcels, so no stage is spent on sampling.
#pragma once

#include <vector>

#include "runtime/job/wire.h"

namespace usql::rt::cluster {

struct Parcel {
  enum class Kind : uint8_t { kRows, kStates, kPiece, kEncodedPiece };

  uint32_t sink = 0;  // Its index among the job's.
  Kind kind = Kind::kRows;
  // Of records that go by hash: how many first bits their hashes share, and those bits.
  uint8_t hash_bits = 0;
  uint8_t hash_start = 0;
  // For records, the task that is to have them. For a piece, the step that gave it.
  uint32_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t count = 0;        // Of records.
  uint64_t routes_size = 0;  // Of a piece: its last bytes list a SegmentRoute for each segment.
  // The keys of a range lie from `low` up to `end`, which is not among them.
  std::string low;
  std::string end;
  // Of a piece: the files that its sender names for the first time. Each output numbers its own as they come.
  std::vector<std::string> new_targets;

  bool is_piece() const { return kind == Kind::kPiece || kind == Kind::kEncodedPiece; }
  void pass(Wire& wire) {
    wire(sink, kind, hash_bits, hash_start, address, offset, size, count, routes_size, low, end, new_targets);
  }
};

// A parcel is read whole, and is then still in cache.
inline constexpr uint64_t kUsualParcel = uint64_t{256} << 10;

struct SegmentRoute {
  uint64_t begin;
  uint64_t target;
};

}  // namespace usql::rt::cluster

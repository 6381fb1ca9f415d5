#include "runtime/operators/cutoffs.h"

#include "runtime/operators/record_sink.h"

namespace usql::rt {

void Cutoffs::assign(SortedRecords rows, bool with_ties) {
  constexpr size_t kSlotsPerRow = 4;
  size_t size = 0;
  for (const Record* row : rows) size += row->size();
  char* out = copies_.reserve(size);
  slots_.assign(rows.empty() ? 0 : std::bit_ceil(kSlotsPerRow * rows.size()), nullptr);
  for (const Record* row : rows) {
    slots_[slot_of(row)] = static_cast<const Record*>(std::memcpy(out, row, row->size()));
    // The key ends in the sequence number.
    if (with_ties) store(out + sizeof(Record) + row->key_size() - sizeof(uint64_t), UINT64_MAX);
    out += row->size();
  }
}

USQL_INLINE inline size_t Cutoffs::slot_of(const Record* row) const {
  for (size_t slot = row->hash;; ++slot) {
    const Record* cutoff = slots_[slot &= slots_.size() - 1];
    if (cutoff == nullptr || (cutoff->hash == row->hash && in_same_group(cutoff, row))) return slot;
  }
}

Block Cutoffs::apply(std::span<char> records) const {
  if (slots_.empty()) return block_of(records);
  size_t kept = 0;
  for_each_record(block_of(records), [&](const Record* record) {
    const Record* cutoff = slots_[slot_of(record)];
    if (cutoff != nullptr && !key_less(record, cutoff, record->group_size())) return;
    const Block bytes = block_of(record);
    std::memmove(records.data() + kept, bytes.data(), bytes.size());
    kept += bytes.size();
  });
  return {records.data(), kept};
}

}  // namespace usql::rt

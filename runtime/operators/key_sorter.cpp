// A most-significant-digit radix sort whose digit is made of the first bits that vary among the keys. Text has few
// such bits in a byte, so one pass takes them from up to four bytes, and leaves about one record in each bucket.
#include "runtime/operators/key_sorter.h"

#include <array>
#include <bit>

namespace usql::rt {
namespace {

constexpr size_t kLargestInsertion = 16;
constexpr int kMostDigitBits = 16;
constexpr size_t kPrefetchDistance = 16;

// Gathers runs of bits from a word into one number, keeping their order.
class Digit {
 public:
  Digit(uint64_t varying, int most_bits) {
    std::array<int, kRuns> widths{};
    for (size_t run = 0; run < kRuns && varying != 0 && bits_ < most_bits; ++run) {
      const int top = static_cast<int>(std::bit_width(varying));
      const int byte = (top - 1) & ~7;
      const int bottom = std::max(byte + std::countr_zero(varying >> byte), top - (most_bits - bits_));
      shifts_[run] = bottom;
      bits_ += widths[run] = top - bottom;
      varying &= (uint64_t{1} << byte) - 1;
    }
    for (size_t run = 0, below = static_cast<size_t>(bits_); run < kRuns; ++run) {
      below -= static_cast<size_t>(widths[run]);
      masks_[run] = ((1U << widths[run]) - 1) << below;
      shifts_[run] -= static_cast<int>(below);
    }
  }

  size_t bucket_count() const { return size_t{1} << bits_; }

  uint32_t of(uint64_t word) const {
    uint32_t digit = 0;
    for (size_t run = 0; run < kRuns; ++run) digit |= static_cast<uint32_t>(word >> shifts_[run]) & masks_[run];
    return digit;
  }

 private:
  static constexpr size_t kRuns = 4;

  std::array<int, kRuns> shifts_{};
  std::array<uint32_t, kRuns> masks_{};
  int bits_ = 0;
};

}  // namespace

void KeySorter::reserve(uint64_t count) {
  if (count > UINT32_MAX / 2) fail("too many rows have one sort key");
  entries_.reserve(count);
  moved_.reserve(count);
  digits_.reserve(count);
}

SortedRecords KeySorter::sort(const LoadedRecords& records) {
  reserve(records.count());
  Entry* out = entries_.data();
  for (const Block block : records.blocks()) {
    for_each_record(block, [&out](const Record* record) { *out++ = {ordered_word(key_of(record)), record}; });
  }
  sort_range({0, records.count(), 0});
  return pointers(records.count());
}

SortedRecords KeySorter::sort_groups(const LoadedRecords& records) {
  const size_t count = records.count();
  reserve(count);
  groups_.reserve(count);
  group_count_ = 0;
  const size_t slot_count = std::bit_ceil(2 * count);
  counts_.zeroed(slot_count);
  size_t row = 0;
  for (const Block block : records.blocks()) {
    for_each_record(block, [&](const Record* record) {
      const uint32_t group = find_group(record, slot_count - 1);
      ++groups_[group].end;
      digits_[row] = group;
      moved_[row++] = {ordered_word(key_of(record) + record->group_size()), record};
    });
  }
  // `end` has counted a group's rows; it now becomes their start, and moves to their end as they are placed.
  uint32_t start = 0;
  for (Group& group : std::span(groups_.data(), group_count_)) start += std::exchange(group.end, start);
  for (row = 0; row < count; ++row) entries_[groups_[digits_[row]].end++] = moved_[row];
  start = 0;
  for (const Group& group : groups())
    sort_range({std::exchange(start, group.end), group.end, group.first->group_size()});
  return pointers(count);
}

// `counts_` serves as an open-addressing index of group numbers, from 1.
USQL_INLINE inline uint32_t KeySorter::find_group(const Record* record, size_t slot_mask) {
  const uint32_t hash = record->hash;
  size_t slot = hash & slot_mask;
  for (; counts_[slot] != 0; slot = (slot + 1) & slot_mask) {
    const Group& group = groups_[counts_[slot] - 1];
    if (group.hash == hash && in_same_group(group.first, record)) return counts_[slot] - 1;
  }
  groups_[group_count_] = {record, hash, 0};
  return (counts_[slot] = static_cast<uint32_t>(++group_count_)) - 1;
}

SortedRecords KeySorter::pointers(size_t count) {
  auto* out = reinterpret_cast<const Record**>(moved_.data());
  for (size_t index = 0; index < count; ++index) store(out + index, entries_[index].record);
  return {out, count};
}

void KeySorter::sort_range(Range whole) {
  if (whole.end - whole.begin <= kLargestInsertion) return insertion_sort(whole);
  pending_.push_back(whole);
  while (!pending_.empty()) {
    Range range = pending_.back();
    pending_.pop_back();
    if (const uint64_t varying = find_varying_bits(range)) distribute(range, varying);
  }
}

// Loads words from deeper in the keys until at least half of a word can tell them apart. 0 means equal keys.
uint64_t KeySorter::find_varying_bits(Range& range) {
  const std::span entries(entries_.data() + range.begin, range.end - range.begin);
  while (true) {
    uint64_t varying = 0;
    for (const Entry& entry : entries) varying |= entry.word ^ entries.front().word;
    const size_t shared = static_cast<size_t>(std::countl_zero(varying)) / 8;
    if (range.depth + shared >= entries.front().record->key_size()) return 0;
    if (shared < 4) return varying;
    range.depth += shared;
    for (size_t index = 0; index < entries.size(); ++index) {
      __builtin_prefetch(key_of(entries[std::min(index + kPrefetchDistance, entries.size() - 1)].record) + range.depth);
      entries[index].word = ordered_word(key_of(entries[index].record) + range.depth);
    }
  }
}

void KeySorter::distribute(Range range, uint64_t varying) {
  const size_t size = range.end - range.begin;
  const Digit digit(varying, std::min(static_cast<int>(std::bit_width(size)) + 1, kMostDigitBits));
  Entry* const entries = entries_.data() + range.begin;
  Entry* const moved = moved_.data();
  uint32_t* const digits = digits_.data();
  uint32_t* const counts = counts_.zeroed(digit.bucket_count());
  for (size_t index = 0; index < size; ++index) {
    moved[index] = entries[index];
    ++counts[digits[index] = digit.of(entries[index].word)];
  }
  const size_t first_large = pending_.size();
  uint32_t start = 0;
  for (uint32_t& count : std::span(counts, digit.bucket_count())) {
    if (count > kLargestInsertion) [[unlikely]]
      pending_.push_back({range.begin + start, range.begin + start + count, range.depth});
    start += std::exchange(count, start);
  }
  for (size_t index = 0; index < size; ++index) entries[counts[digits[index]]++] = moved[index];

  // One insertion sort finishes all the small buckets between two large ones.
  for (const Range& large : std::span(pending_).subspan(first_large)) {
    insertion_sort({std::exchange(range.begin, large.end), large.begin, range.depth});
  }
  insertion_sort(range);
}

void KeySorter::insertion_sort(Range range) {
  const auto less = [depth = range.depth + 8](const Entry& left, const Entry& right) {
    if (left.word != right.word) [[likely]]
      return left.word < right.word;
    return key_less(left.record, right.record, depth);
  };
  Entry* const entries = entries_.data();
  for (size_t next = range.begin + 1; next < range.end; ++next) {
    const Entry entry = entries[next];
    size_t at = next;
    for (; at != range.begin && less(entry, entries[at - 1]); --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

}  // namespace usql::rt

// Keys that lie close together, as ids do, get one bit for each value of their range. That is exact, and rows in the
// order of their keys then walk through it. Other keys are hashed.
#include "runtime/operators/key_filter.h"

#include "runtime/inline/order.h"

namespace usql::rt {
namespace {

constexpr uint64_t kHashedBitsPerRow = 16;
// A range of up to so many values is cheap to clear, however few of them there are.
constexpr uint64_t kSmallSpan = uint64_t{1} << 23;

template <class Visit>
void for_each_word(const FilteredKey& key, const PartedRows& rows, size_t part, Visit visit) {
  const uint32_t unused = 64 - word_bits(key.type);
  rows.for_each_block(part, [&](Block block) {
    for_each_record<KeyedRecord>(block, [&, offset = key.offset](const KeyedRecord* row) {
      visit(__builtin_bswap64(load<uint64_t>(key_of(row) + offset)) >> unused);
    });
  });
}

}  // namespace

void fill_key_filter(Job& job, const FilteredKey& key, const PartedRows& rows, Buffer<uint8_t>& memory) {
  std::vector<std::pair<uint64_t, uint64_t>> ranges(std::max<size_t>(rows.parts, 1), {UINT64_MAX, 0});
  job.run_tasks(rows.parts, [&](Worker&, uint64_t part) {
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for_each_word(key, rows, part, [&](uint64_t word) {
      least = std::min(least, word);
      most = std::max(most, word);
    });
    ranges[part] = {least, most};
  });
  const uint64_t most = std::ranges::max(ranges, {}, &std::pair<uint64_t, uint64_t>::second).second;
  const uint64_t least = std::min(std::ranges::min(ranges).first, most);
  KeyFilter filter{.least = least, .span = std::min(most - least, UINT64_MAX - 1), .factor = 1};

  const uint64_t hashed_bits = std::bit_ceil((rows.count + 32) * kHashedBitsPerRow);
  const bool is_exact = filter.span < std::clamp(4 * hashed_bits, kSmallSpan, kMostFilterBits);
  if (!is_exact && hashed_bits > kMostFilterBits) return;
  if (!is_exact) {
    filter.factor = 0x9E3779B97F4A7C15;
    filter.shift = std::countl_zero(hashed_bits - 1);
  }
  const size_t size = (is_exact ? filter.span + 1 : hashed_bits) / 8 + 1;

  // Workers that shared one set of bits would contend for its lines, so each fills its own, and they are then merged.
  const size_t lanes = std::clamp<size_t>(rows.count * 32 / size, 1, std::min(ranges.size(), job.worker_count()));
  uint8_t* const bits = memory.reserve(size * lanes);
  job.run_tasks(lanes, [&](Worker&, uint64_t lane) {
    uint8_t* const own = static_cast<uint8_t*>(std::memset(bits + lane * size, 0, size));
    for (size_t part = lane; part < rows.parts; part += lanes) {
      for_each_word(key, rows, part, [own, filter](uint64_t word) {
        const uint64_t bit = (word - filter.least) * filter.factor >> filter.shift;
        own[bit / 8] |= 1 << bit % 8;
      });
    }
  });
  job.run_tasks(lanes, [&](Worker&, uint64_t slice) {
    const std::span merged(bits + size * slice / lanes, bits + size * (slice + 1) / lanes);
    for (size_t lane = 1; lane < lanes; ++lane)
      std::transform(merged.begin(), merged.end(), merged.data() + lane * size, merged.begin(), std::bit_or());
  });
  filter.bits = bits;
  *key.filter = filter;
}

}  // namespace usql::rt

// Keys that lie close together, as ids do, get one bit for each value of their range. That is exact, and rows in the
// order of their keys then walk through it. Other keys are hashed.
#include "runtime/operators/key_set.h"

#include <numeric>

namespace usql::rt {
namespace {

constexpr uint64_t kHashedBitsPerRow = 16;
// A range of up to so many values is cheap to clear, however few of them there are.
constexpr uint64_t kSmallSpan = uint64_t{1} << 23;
constexpr uint64_t kWordsPerTask = 16384;

template <class Visit>
void for_each_word(const RecordList& rows, KeyWord word, Visit visit) {
  Buffer<> scratch;
  for (const Extent& extent : rows.extents())
    for_each_record(extent.read(scratch), [&](const Record* row) { visit(word_of(row, word)); });
}

// Calls `body` with the number, the start and the end of each slice.
template <class Body>
void in_slices(Job& job, uint64_t size, Body body) {
  job.run_tasks(size / kWordsPerTask + 1, [&](Worker&, uint64_t slice) {
    body(slice, slice * kWordsPerTask, std::min(size, (slice + 1) * kWordsPerTask));
  });
}

}  // namespace

KeySet::KeySet(Job& job, KeyWord word, Rows rows) : job_(job), word_(word) {
  for (const RecordList& part : rows) count_ += part.count();
  std::vector<std::pair<uint64_t, uint64_t>> ranges(std::max<size_t>(rows.size(), 1), {UINT64_MAX, 0});
  job.run_tasks(rows.size(), [&](Worker&, uint64_t part) {
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for_each_word(rows[part], word, [&](uint64_t value) {
      least = std::min(least, value);
      most = std::max(most, value);
    });
    ranges[part] = {least, most};
  });
  const uint64_t most = std::ranges::max(ranges, {}, &std::pair<uint64_t, uint64_t>::second).second;
  const uint64_t least = std::min(std::ranges::min(ranges).first, most);
  filter_ = {.least = least, .span = std::min(most - least, UINT64_MAX - 1), .factor = 1};
}

std::optional<KeyRanks> KeySet::ranks(Rows rows) {
  // Each word of bits must serve one row at least.
  if (filter_.span / 64 >= count_ || filter_.span + 1 < count_) return std::nullopt;
  fill(rows, filter_.span + 2);
  const uint64_t size = (filter_.span + 1) / 64 + 1;
  before_.reserve(size);
  std::vector<uint32_t> starts(size / kWordsPerTask + 2);
  in_slices(job_, size, [&](uint64_t slice, uint64_t begin, uint64_t end) {
    uint32_t count = 0;
    for (uint64_t at = begin; at < end; ++at) before_[at] = std::exchange(count, count + std::popcount(bits_[at]));
    starts[slice + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() != count_) return std::nullopt;
  in_slices(job_, size, [&](uint64_t slice, uint64_t begin, uint64_t end) {
    for (const uint32_t start = starts[slice]; uint32_t& count : std::span(before_.data() + begin, end - begin))
      count += start;
  });
  return KeyRanks{word_, filter_.least, filter_.span, bits_.data(), before_.data()};
}

KeyFilter KeySet::filter(Rows rows) {
  if (filter_.bits != nullptr) return filter_;
  const uint64_t hashed_bits = std::bit_ceil((count_ + 32) * kHashedBitsPerRow);
  if (filter_.span < std::clamp(4 * hashed_bits, kSmallSpan, kMostFilterBits)) {
    fill(rows, filter_.span + 2);
  } else if (hashed_bits <= kMostFilterBits) {
    filter_.factor = 0x9E3779B97F4A7C15;
    filter_.shift = std::countl_zero(hashed_bits - 1);
    fill(rows, hashed_bits);
  }
  return filter_;
}

// Workers that shared one set of bits would contend for its lines, so each fills its own, and they are then merged.
void KeySet::fill(Rows rows, uint64_t bit_count) {
  const size_t size = (bit_count + 63) / 64;
  const uint64_t affordable = std::min(count_ * 32, job_.memory().work_limit() * job_.worker_count());
  const size_t lanes = std::clamp<size_t>(affordable / sizeof(uint64_t) / size, 1,
                                          std::clamp<size_t>(rows.size(), 1, job_.worker_count()));
  std::vector<Buffer<uint64_t>> sets(lanes);
  job_.run_tasks(lanes, [&](Worker&, uint64_t lane) {
    uint64_t* const own = sets[lane].zeroed(size);
    for (size_t part = lane; part < rows.size(); part += lanes) {
      for_each_word(rows[part], word_, [own, filter = filter_](uint64_t value) {
        const uint64_t bit = (value - filter.least) * filter.factor >> filter.shift;
        own[bit / 64] |= uint64_t{1} << bit % 64;
      });
    }
  });
  bits_ = std::move(sets.back());
  sets.pop_back();
  in_slices(job_, sets.empty() ? 0 : size, [&, merged = bits_.data()](uint64_t, uint64_t begin, uint64_t end) {
    for (const Buffer<uint64_t>& set : sets)
      std::transform(merged + begin, merged + end, set.data() + begin, merged + begin, std::bit_or());
  });
  filter_.bits = reinterpret_cast<const uint8_t*>(bits_.data());
}

}  // namespace usql::rt

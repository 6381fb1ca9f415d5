// A chunk has a dictionary for all of its values or for none. Making one stops as soon as it looks unlikely to pay, and
// where it does pay, the statistics need look only at the dictionary.
#include "runtime/formats/parquet/chunk_writer.h"

#include <bit>
#include <cmath>

#include "runtime/formats/parquet/codecs.h"
#include "runtime/formats/parquet/encodings.h"

namespace usql::rt::parquet {
namespace {

// Pages this small are decompressed and decoded within the reader's cache.
constexpr size_t kPageSize = size_t{256} << 10;
constexpr size_t kPageRows = 16384;
constexpr size_t kMostDictionaryValues = 32767;
constexpr size_t kLargestDictionary = size_t{2} << 20;
// Where nearly all of so many first values differ, there are too many in all.
constexpr size_t kTrialValues = 4096;
constexpr size_t kLongestBound = 256;

// Reads the value at `next` and moves on. A width of 0 means that the value follows its length.
template <class Key>
Key next_key(const char*& next, size_t width) {
  if constexpr (std::is_same_v<Key, String>) {
    const String key = width != 0 ? String{next, width} : String{next + sizeof(uint32_t), load<uint32_t>(next)};
    next = key.data + key.size;
    return key;
  } else {
    return load<Key>(std::exchange(next, next + sizeof(Key)));
  }
}

uint64_t hash_key(uint64_t key) { return (key ^ key >> 32) * 0x9E3779B97F4A7C15; }

uint64_t hash_key(String key) {
  const auto mix = [](uint64_t hash, const char* bytes, const char* mask) {
    const auto word = [=](size_t at) { return load<uint64_t>(bytes + at) & load<uint64_t>(mask + at); };
    return hash_key(hash + word(0) + word(8) * 0xBF58476D1CE4E5B9 + word(16) * 0x94D049BB133111EB +
                    word(24) * 0x2D358DCCAA6C78A5);
  };
  uint64_t hash = key.size;
  for (; key.size > block::kSize; key = slice(key, block::kSize)) hash = mix(hash, key.data, block::ones(block::kSize));
  return mix(hash, key.data, block::ones(key.size));
}

bool same_key(uint64_t left, uint64_t right) { return left == right; }
bool same_key(String left, String right) {
  return left.size == right.size && equal_bytes(left.data, right.data, left.size);
}

template <class Number>
void bound_numbers(std::string_view values, Chunk& chunk) {
  auto min = load<Number>(values.data());
  Number max = min;
  bool has_nan = false;
  for (size_t at = 0; at < values.size(); at += sizeof(Number)) {
    const auto value = load<Number>(&values[at]);
    min = std::min(min, value);
    max = std::max(max, value);
    if constexpr (std::is_floating_point_v<Number>) has_nan |= std::isnan(value);
  }
  // Readers disagree on where a NaN belongs, and the two zeros must both lie within the bounds.
  if (has_nan) return;
  if constexpr (std::is_floating_point_v<Number>) {
    if (min == 0) min = -Number{0};
    if (max == 0) max = 0;
  }
  chunk.min.emplace(reinterpret_cast<const char*>(&min), sizeof min);
  chunk.max.emplace(reinterpret_cast<const char*>(&max), sizeof max);
}

void bound_bytes(const Element& element, std::string_view values, Chunk& chunk) {
  const uint64_t sign = element.meaning == Meaning::kDecimal ? uint64_t{1} << 63 : 0;
  // The first eight bytes nearly always decide.
  using Ranked = std::pair<uint64_t, std::string_view>;
  const char* next = values.data();
  const auto next_value = [&next, sign, width = element.width()] {
    const auto value = next_key<String>(next, width);
    const uint64_t mask = value.size >= 8 ? ~uint64_t{0} : ~(~uint64_t{0} >> 8 * value.size);
    return Ranked{(std::byteswap(load<uint64_t>(value.data)) & mask) ^ sign, value.view()};
  };
  Ranked min = next_value();
  Ranked max = min;
  while (next != values.data() + values.size()) {
    const Ranked value = next_value();
    if (value.first <= min.first && value < min) min = value;
    if (value.first >= max.first && value > max) max = value;
  }
  if (std::max(min.second.size(), max.second.size()) > kLongestBound) return;
  chunk.min = min.second;
  chunk.max = max.second;
}

void find_bounds(const Element& element, std::string_view values, Chunk& chunk) {
  if (values.empty()) return;
  switch (element.physical) {
    case Physical::kBoolean: return bound_numbers<uint8_t>(values, chunk);
    case Physical::kInt32:
      return (element.is_unsigned() ? bound_numbers<uint32_t> : bound_numbers<int32_t>)(values, chunk);
    case Physical::kInt64:
      return (element.is_unsigned() ? bound_numbers<uint64_t> : bound_numbers<int64_t>)(values, chunk);
    case Physical::kFloat: return bound_numbers<float>(values, chunk);
    case Physical::kDouble: return bound_numbers<double>(values, chunk);
    default: return bound_bytes(element, values, chunk);
  }
}

uint32_t index_bits(size_t dictionary_count) { return std::bit_width((dictionary_count - 1) | 1); }

}  // namespace

// Fills the dictionary and the indexes, and returns whether they are smaller than the values.
template <class Key>
bool ChunkWriter::index_values(const Stripe& stripe, size_t width) {
  const size_t most = std::min(kMostDictionaryValues, stripe.value_count / 2);
  const int table_bits = std::bit_width(2 * most + 1);
  const size_t mask = (size_t{1} << table_bits) - 1;
  uint16_t* table = table_.zeroed(mask + 1);
  uint16_t* indexes = indexes_.reserve(stripe.value_count);
  std::vector<Key> keys;
  dictionary_.clear();
  // Values chosen to collide use this up, and then go without a dictionary.
  size_t probes_left = 4 * stripe.value_count;
  const char* next = stripe.values.data();
  for (size_t i = 0, count = stripe.value_count; i < count; ++i) {
    const char* start = next;
    const Key key = next_key<Key>(next, width);
    size_t slot = hash_key(key) >> (64 - table_bits);
    for (; table[slot] != 0 && !same_key(keys[table[slot] - 1], key); slot = (slot + 1) & mask) {
      if (probes_left-- == 0) return false;
    }
    if (table[slot] == 0) [[unlikely]] {
      const bool is_hopeless = i >= kTrialValues && keys.size() > i - i / 16;
      if (keys.size() == most || is_hopeless || dictionary_.size() + (next - start) > kLargestDictionary) return false;
      keys.push_back(key);
      table[slot] = static_cast<uint16_t>(keys.size());
      dictionary_.append({start, next});
    }
    indexes[i] = table[slot] - 1;
  }
  dictionary_count_ = keys.size();
  return dictionary_.size() + stripe.value_count * index_bits(keys.size()) / 8 < stripe.values.size();
}

Chunk ChunkWriter::write(const Leaf& leaf, Codec codec, Stripe stripe, Piece& out) {
  const Element& element = leaf.element;
  chunk_ = {
      .codec = codec, .entry_count = stripe.entry_count(), .null_count = stripe.entry_count() - stripe.value_count};
  out_ = &out;
  const size_t width = element.width();
  const bool is_indexed = element.is_bytes() ? index_values<String>(stripe, width)
                          : width == 8       ? index_values<uint64_t>(stripe, width)
                                             : width == 4 && index_values<uint32_t>(stripe, width);
  find_bounds(element, is_indexed ? dictionary_.view() : stripe.values, chunk_);
  const uint16_t* indexes = nullptr;
  size_t size = stripe.size();
  if (is_indexed) {
    page_.clear();
    write_page({.type = PageType::kDictionary, .entry_count = static_cast<uint32_t>(dictionary_count_)},
               dictionary_.view());
    chunk_.dictionary_size = chunk_.size;
    indexes = indexes_.data();
    // The indexes now stand in for the values.
    size -= stripe.values.size();
    stripe.values = {};
  }
  const size_t page_rows = std::clamp<size_t>(stripe.row_count * kPageSize / (size + 1), 1, kPageRows);
  while (stripe.row_count != 0) {
    size_t rows = page_rows;
    Stripe rest = stripe;
    Stripe page = rest.take(leaf, rows);
    while (page.size() > 16 * kPageSize && rows > 1) page = (rest = stripe).take(leaf, rows /= 2);
    write_data_page(leaf, page, indexes);
    if (is_indexed) indexes += page.value_count;
    stripe = rest;
  }
  return chunk_;
}

void ChunkWriter::write_data_page(const Leaf& leaf, const Stripe& rows, const uint16_t* indexes) {
  if (rows.entry_count() > kMostEntries)
    fail("column '", leaf.name, "' has a row of more than ", kMostEntries, " elements");
  page_.clear();
  for (const auto& [levels, highest] :
       {std::pair(rows.repetitions, leaf.levels.repetition), std::pair(rows.definitions, leaf.levels.definition)}) {
    if (highest == 0) continue;
    page_.put(uint32_t{0});
    const size_t start = page_.size();
    write_rle(std::span(reinterpret_cast<const uint8_t*>(levels.data()), levels.size()), std::bit_width(highest),
              page_);
    store(page_.data() + start - sizeof(uint32_t), static_cast<uint32_t>(page_.size() - start));
  }
  PageHeader header{.entry_count = static_cast<uint32_t>(rows.entry_count())};
  std::string_view values = rows.values;
  if (indexes != nullptr) {
    header.encoding = PageEncoding::kDictionary;
    page_.put(static_cast<uint8_t>(index_bits(dictionary_count_)));
    write_rle(std::span(indexes, rows.value_count), index_bits(dictionary_count_), page_);
  } else if (leaf.element.physical == Physical::kBoolean) {
    while (!values.empty()) {
      uint8_t bits = 0;
      for (int shift = 0; const char value : take_bytes(values, 8)) bits |= value << shift++;
      page_.put(bits);
    }
  }
  write_page(header, values);
}

// The page is what page_ holds, and then `rest`.
void ChunkWriter::write_page(PageHeader header, std::string_view rest) {
  if (page_.size() + rest.size() > kLargestPage) fail("a value is larger than ", kLargestPage >> 20, " MB");
  header.plain_size = static_cast<uint32_t>(page_.size() + rest.size());
  if (chunk_.codec != Codec::kNone) page_.append(std::exchange(rest, {}));
  const std::string_view first = compress_page(chunk_.codec, page_.view(), compressed_);
  header.size = static_cast<uint32_t>(first.size() + rest.size());
  header_.clear();
  write_page_header(header, header_);
  for (const std::string_view part : {header_.view(), first, rest}) part.copy(extend(*out_, part.size()), part.size());
  chunk_.size += header_.size() + header.size;
  chunk_.plain_size += header_.size() + header.plain_size;
}

}  // namespace usql::rt::parquet

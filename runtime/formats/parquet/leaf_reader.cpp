// Values are decoded side by side, straight into their final layout, and are spread out afterwards if there are nulls
// among them. A dictionary is converted once, so that its pages cost one copy for each value.
#include "runtime/formats/parquet/leaf_reader.h"

#include <array>
#include <bit>

#include "runtime/formats/parquet/codecs.h"
#include "runtime/formats/parquet/kernels.h"
#include "stdlib/collections/slots.h"

namespace usql::rt::parquet {
namespace {

// Enough for a page header, and for a few small pages.
constexpr size_t kReadAhead = size_t{8} << 10;
// So much is read with a large page, which mostly saves a read for the next one's header.
constexpr size_t kUsualHeader = 256;
constexpr size_t kLargestHeader = size_t{16} << 20;

// Calls `body` with a null pointer to a type as large as the value.
template <class Body>
void by_size(size_t size, Body body) {
  switch (size) {
    case 1: return body(static_cast<uint8_t*>(nullptr));
    case 2: return body(static_cast<uint16_t*>(nullptr));
    case 4: return body(static_cast<uint32_t*>(nullptr));
    case 8: return body(static_cast<uint64_t*>(nullptr));
    case 16: return body(static_cast<std::array<uint64_t, 2>*>(nullptr));
    default: return body(static_cast<Slot*>(nullptr));
  }
}

struct Identity {
  size_t operator[](size_t index) const { return index; }
};

struct Through {
  const uint32_t* indexes;
  const uint16_t* rows;

  size_t operator[](size_t index) const { return indexes[rows[index]]; }
};

// Value `sources[i]` of one array becomes value `targets[i]` of another.
void copy_each(size_t size, size_t count, const char* from, auto sources, char* to, auto targets) {
  by_size(size, [=]<class X>(X*) {
#pragma unroll 4
    for (size_t i = 0; i < count; ++i) store(to + targets[i] * sizeof(X), load<X>(from + sources[i] * sizeof(X)));
  });
}

bool all_below(const uint32_t* numbers, size_t count, uint32_t limit) {
  return usable_kernels().front().highest(numbers, count) < limit;
}

}  // namespace

void refuse_null(const TypeInfo& type) {
  fail("it holds a null, which ", type_name(type), " cannot; declare it as ", type_name(type), '?');
}

void LeafReader::start(Input& input, const Leaf& leaf, const Chunk& chunk) {
  input_ = &input;
  input.expect(chunk.offset, chunk.size);
  leaf_ = &leaf;
  convert_ = find_conversion(leaf);
  codec_ = chunk.codec;
  offset_ = chunk.offset;
  end_ = chunk.offset + chunk.size;
  chunk_left_ = chunk.entry_count;
  window_offset_ = offset_;
  page_left_ = window_size_ = dictionary_count_ = 0;
  ahead_ = {};
}

void LeafReader::begin_batch() {
  arena_.release(empty_);
  batch_bytes_ = 0;
  if (pages_.size() <= 1) return;
  spare_page_ = std::move(pages_.front());
  pages_.erase(pages_.begin(), pages_.end() - 1);
}

// At least `size` bytes from offset_, unless the chunk ends before.
std::string_view LeafReader::peek(size_t size) {
  size = std::min<uint64_t>(size, end_ - offset_);
  if (offset_ + size > window_offset_ + window_size_) {
    window_offset_ = offset_;
    window_size_ = std::min<uint64_t>(size + kReadAhead, end_ - offset_);
    input_->read(offset_, window_.reserve(window_size_), window_size_);
  }
  if (size == 0) return "";
  return std::string_view(window_.data(), window_size_).substr(offset_ - window_offset_);
}

// The next `size` bytes: in the window if they are few, and else in `room`, which has kUsualHeader more.
std::string_view LeafReader::take(size_t size, char* room) {
  if (size <= kReadAhead) {
    const std::string_view bytes = peek(size).substr(0, size);
    offset_ += size;
    return bytes;
  }
  window_offset_ = offset_ + size;
  window_size_ = std::min<uint64_t>(kUsualHeader, end_ - window_offset_);
  input_->read(std::exchange(offset_, window_offset_), room, size + window_size_);
  std::memcpy(window_.reserve(window_size_), room + size, window_size_);
  return {room, size};
}

PageHeader LeafReader::next_header() {
  for (size_t size = 64;; size *= 16) {
    const std::string_view start = peek(size);
    try {
      ByteReader bytes(start);
      const PageHeader header = read_page_header(bytes);
      offset_ += start.size() - bytes.left();
      if (header.size > end_ - offset_) damaged("a page reaches beyond its column");
      return header;
    } catch (const CutShort&) {
      if (start.size() < size || size >= kLargestHeader) throw;
    }
  }
}

std::string_view LeafReader::load(const PageHeader& header, Buffer<>& buffer) {
  const uint64_t levels = uint64_t{header.definition_size} + header.repetition_size;
  const bool is_compressed = codec_ != Codec::kNone && header.is_compressed;
  if (levels > std::min(header.size, header.plain_size) || (!is_compressed && header.size != header.plain_size))
    damaged("the sizes of a page disagree");
  char* out = buffer.reserve(header.plain_size + kUsualHeader);
  // One buffer serves all columns, and so stays in cache.
  thread_local Buffer<> compressed;
  const std::string_view stored =
      take(header.size, is_compressed ? compressed.reserve(header.size + kUsualHeader) : out);
  if (header.checksum && *header.checksum != page_checksum(stored)) damaged("a page does not match its checksum");
  if (stored.data() != out) stored.copy(out, is_compressed ? levels : header.size);
  if (is_compressed) decompress_page(codec_, stored.substr(levels), out + levels, header.plain_size - levels);
  return {out, header.plain_size};
}

void LeafReader::read_dictionary(const PageHeader& header) {
  if (dictionary_count_ != 0) damaged("a column has two dictionaries");
  if (header.encoding != PageEncoding::kPlain && header.encoding != PageEncoding::kPlainDictionary)
    damaged("a dictionary is not plain");
  if (header.entry_count > kMostEntries) fail("a dictionary has more than ", kMostEntries, " values");
  values_.start(leaf_->element, PageEncoding::kPlain, load(header, dictionary_page_));
  const size_t size = leaf_->type->size;
  // The count is not trusted, but hardly any value takes less than four bytes.
  dictionary_.reserve(std::min(header.entry_count, header.plain_size / 4) * size);
  for (size_t done = 0; done < header.entry_count; done += kBatchRows) {
    const size_t step = std::min<size_t>(kBatchRows, header.entry_count - done);
    const char* values = values_.read(step, arena_);
    convert_(*leaf_, values, step, dictionary_.reserve((done + step) * size, done * size) + done * size);
  }
  dictionary_count_ = header.entry_count;
}

PageHeader LeafReader::next_data_header() {
  while (true) {
    if (chunk_left_ == 0) damaged("a column has too few values");
    const PageHeader header = next_header();
    if (header.type == PageType::kDictionary) {
      read_dictionary(header);
    } else if ((header.type != PageType::kData && header.type != PageType::kDataV2) || header.entry_count == 0) {
      offset_ += header.size;
    } else {
      if (header.entry_count > chunk_left_) damaged("a page has more values than its column");
      chunk_left_ -= header.entry_count;
      return header;
    }
  }
}

void LeafReader::start_page(const PageHeader& header) {
  // Only strings point into a page.
  if (pages_.empty() || leaf_->element.is_bytes()) pages_.push_back(std::move(spare_page_));
  batch_bytes_ += header.plain_size;
  if (batch_bytes_ > 2 * kLargestPage) fail("a few rows hold more than ", 2 * kLargestPage >> 20, " MB");
  ByteReader bytes(load(header, pages_.back()));
  const auto levels = [&](uint32_t highest, PageEncoding encoding, uint32_t size) {
    if (header.type == PageType::kDataV2) return RleDecoder(bytes.view(size), std::bit_width(highest));
    if (highest == 0) return RleDecoder();
    if (encoding != PageEncoding::kRle) fail("levels in the withdrawn BIT_PACKED encoding are not supported");
    return RleDecoder(bytes.sized(), std::bit_width(highest));
  };
  repetitions_ = levels(leaf_->levels.repetition, header.repetition_encoding, header.repetition_size);
  definitions_ = levels(leaf_->levels.definition, header.definition_encoding, header.definition_size);
  encoding_ = header.encoding == PageEncoding::kPlainDictionary ? PageEncoding::kDictionary : header.encoding;
  unstarted_ = bytes.rest();
  page_left_ = header.entry_count;
}

uint64_t LeafReader::skip_pages(uint64_t rows) {
  if (page_left_ > rows) return 0;
  begin_batch();
  uint64_t passed = std::exchange(page_left_, 0);
  while (passed < rows) {
    const PageHeader header = next_data_header();
    if (passed + header.entry_count > rows) {
      start_page(header);
      break;
    }
    passed += header.entry_count;
    offset_ += header.size;
  }
  return passed;
}

size_t LeafReader::count_present(const uint32_t* definitions, size_t count) const {
  const uint32_t highest = leaf_->levels.definition;
  if (!all_below(definitions, count, highest + 1)) damaged("a level is too high");
  uint32_t present = 0;
  for (size_t i = 0; i < count; ++i) present += static_cast<uint32_t>(definitions[i] == highest);
  return present;
}

void LeafReader::take_values(size_t count) {
  taken_count_ = count;
  if (count == 0) return;
  const bool is_indexed = encoding_ == PageEncoding::kDictionary;
  if (const std::optional<std::string_view> bytes = std::exchange(unstarted_, std::nullopt)) {
    ByteReader rest(*bytes);
    const uint32_t bits = is_indexed ? rest.byte() : 0;
    indexes_ = RleDecoder(rest.rest(), bits);
    if (!is_indexed) values_.start(leaf_->element, encoding_, *bytes);
  }
  if (!is_indexed) {
    taken_values_ = values_.read(count, arena_);
    return;
  }
  uint32_t* indexes = index_scratch_.reserve(count);
  indexes_.read(indexes, count);
  if (!all_below(indexes, count, static_cast<uint32_t>(dictionary_count_))) damaged("a value is not in its dictionary");
}

void LeafReader::decode_taken(char* out) const {
  const uint32_t* indexes = held_indexes();
  if (indexes == nullptr) return convert_(*leaf_, taken_values_, taken_count_, out);
  copy_each(leaf_->type->size, taken_count_, dictionary_.data(), indexes, out, Identity());
}

bool LeafReader::hold(size_t rows) {
  begin_batch();
  if (page_left_ == 0) start_page(next_data_header());
  if (rows > page_left_ || (leaf_->levels.definition != 0 && !definitions_.skip_all(1, rows))) return false;
  page_left_ -= rows;
  take_values(rows);
  return true;
}

void LeafReader::fetch(std::span<const uint16_t> rows, char* out) {
  const size_t size = leaf_->type->size;
  const uint32_t* indexes = held_indexes();
  if (rows.size() > taken_count_ / (indexes != nullptr ? 4 : 8) * 3) return decode_taken(out);
  if (indexes != nullptr)
    return copy_each(size, rows.size(), dictionary_.data(), Through{indexes, rows.data()}, out, rows.data());
  char* const physical = fetched_.reserve(rows.size() * (sizeof(String) + size));
  char* const converted = physical + rows.size() * sizeof(String);
  copy_each(leaf_->element.is_bytes() ? sizeof(String) : leaf_->element.width(), rows.size(), taken_values_,
            rows.data(), physical, Identity());
  convert_(*leaf_, physical, rows.size(), converted);
  copy_each(size, rows.size(), converted, Identity(), out, rows.data());
}

void LeafReader::read_values(size_t rows, char* out) {
  begin_batch();
  while (rows != 0) {
    if (page_left_ == 0) start_page(next_data_header());
    const size_t step = std::min(rows, page_left_);
    uint32_t* definitions = level_scratch_.reserve(step);
    size_t present = step;
    if (leaf_->levels.definition != 0 && !definitions_.skip_all(1, step)) {
      definitions_.read(definitions, step);
      present = count_present(definitions, step);
    }
    if (present != step && !can_be_null(*leaf_->type)) refuse_null(*leaf_->type);
    take_values(present);
    decode_taken(out);
    by_size(leaf_->type->size, [=]<class X>(X*) {
      static constexpr X kNull{};
      for (size_t from = present, to = step; from != to;) {
        from -= definitions[--to];
        const void* source = definitions[to] != 0 ? out + from * sizeof(X) : static_cast<const void*>(&kNull);
        store(out + to * sizeof(X), usql::load<X>(source));
      }
    });
    out += step * leaf_->type->size;
    page_left_ -= step;
    rows -= step;
  }
}

// Takes some entries of this page, among which at most `rows` rows start, and counts those off.
size_t LeafReader::take_repetitions(size_t& rows, Entries& entries) {
  if (ahead_.empty()) {
    ahead_ = {level_scratch_.reserve(kBatchRows), std::min<size_t>(kBatchRows, page_left_)};
    repetitions_.read(level_scratch_.data(), ahead_.size());
  }
  size_t step = 0;
  for (; step < ahead_.size() && (ahead_[step] != 0 || rows != 0); ++step)
    rows -= static_cast<size_t>(ahead_[step] == 0);
  if (entries.count + step > kMostEntries) fail("a few rows hold more than ", kMostEntries, " elements");
  std::copy_n(ahead_.begin(), step, entries.repetitions.reserve(entries.count + step, entries.count) + entries.count);
  ahead_ = ahead_.subspan(step);
  return step;
}

void LeafReader::read_entries(size_t rows, Entries& entries) {
  begin_batch();
  entries.count = entries.value_count = 0;
  const size_t size = leaf_->type->size;
  // A row may go on in the next page, so it ends only where another starts.
  while (rows != 0 || !is_finished()) {
    if (page_left_ == 0) start_page(next_data_header());
    const size_t step = take_repetitions(rows, entries);
    if (step == 0) return;
    uint32_t* definitions = entries.definitions.reserve(entries.count + step, entries.count) + entries.count;
    definitions_.read(definitions, step);
    const size_t present = count_present(definitions, step);
    const size_t used = entries.value_count * size;
    take_values(present);
    decode_taken(entries.values.reserve(used + present * size, used) + used);
    entries.count += step;
    entries.value_count += present;
    page_left_ -= step;
  }
}

}  // namespace usql::rt::parquet

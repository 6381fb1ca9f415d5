// Reads one leaf column of a row group, a page at a time.
#pragma once

#include "runtime/formats/parquet/encodings.h"
#include "runtime/formats/parquet/from_physical.h"

namespace usql::rt::parquet {

class LeafReader {
 public:
  // The entries of some rows of a leaf in a list, and the values of those that have one.
  struct Entries {
    Buffer<uint32_t> definitions;
    Buffer<uint32_t> repetitions;
    Buffer<> values;
    size_t count = 0;
    size_t value_count = 0;
  };

  // The arguments outlast the reading.
  void start(Input& input, const Leaf& leaf, const Chunk& chunk);

  // What the values of these two calls point to lasts until the next call. This one is for a leaf in no list.
  void read_values(size_t rows, char* out);
  void read_entries(size_t rows, Entries& entries);

  // In place of read_values, if the next rows lie in one page and have no null: passes over them, and returns true.
  // Until the next such call, `fetch` then decodes any of them.
  bool hold(size_t rows);
  void fetch(std::span<const uint16_t> rows, char* out);
  // The places of the held rows in the dictionary; null if they are not there.
  const uint32_t* held_indexes() const {
    return encoding_ == PageEncoding::kDictionary ? index_scratch_.data() : nullptr;
  }
  size_t dictionary_count() const { return dictionary_count_; }
  std::span<char> dictionary() const { return {dictionary_.data(), dictionary_count_ * leaf_->type->size}; }

  // Passes unread over the whole pages within the next `rows` rows of a leaf in no list. Returns the rows passed.
  uint64_t skip_pages(uint64_t rows);
  bool is_finished() const { return page_left_ == 0 && chunk_left_ == 0; }

 private:
  void begin_batch();
  std::string_view peek(size_t size);
  std::string_view take(size_t size, char* room);
  PageHeader next_header();
  std::string_view load(const PageHeader& header, Buffer<>& buffer);
  void read_dictionary(const PageHeader& header);
  PageHeader next_data_header();
  void start_page(const PageHeader& header);
  size_t count_present(const uint32_t* definitions, size_t count) const;
  void take_values(size_t count);
  void decode_taken(char* out) const;
  size_t take_repetitions(size_t& rows, Entries& entries);

  Input* input_ = nullptr;
  const Leaf* leaf_ = nullptr;
  FromPhysical convert_ = nullptr;
  Codec codec_ = Codec::kNone;
  uint64_t offset_ = 0;
  uint64_t end_ = 0;
  uint64_t chunk_left_ = 0;  // The entries after this page.
  size_t page_left_ = 0;

  // Bytes of the file, from window_offset_.
  Buffer<> window_;
  uint64_t window_offset_ = 0;
  size_t window_size_ = 0;
  // The last is the current page; the others are those that this batch still points into.
  std::vector<Buffer<>> pages_;
  Buffer<> spare_page_;
  uint64_t batch_bytes_ = 0;
  Arena arena_;
  Arena::Mark empty_ = arena_.mark();

  Buffer<> dictionary_page_;
  Buffer<> dictionary_;  // Converted already.
  size_t dictionary_count_ = 0;

  RleDecoder definitions_;
  RleDecoder repetitions_;
  // The values' decoder starts with the first value, for a page of nulls may have no bytes for it.
  std::optional<std::string_view> unstarted_;
  PageEncoding encoding_ = PageEncoding::kPlain;
  RleDecoder indexes_;
  ValueDecoder values_;
  size_t taken_count_ = 0;
  const char* taken_values_ = nullptr;
  Buffer<> fetched_;
  Buffer<uint32_t> level_scratch_;
  Buffer<uint32_t> index_scratch_;
  // The repetition levels in level_scratch_ that are decoded but not yet taken.
  std::span<const uint32_t> ahead_;
};

[[noreturn]] void refuse_null(const TypeInfo& type);

}  // namespace usql::rt::parquet

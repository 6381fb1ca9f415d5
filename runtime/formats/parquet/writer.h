// Writes Parquet files in three steps, of which only the short middle one takes turns.
//
// Each worker splits its batches into stripes of plain values. In the order of the tasks, the stripes are then appended
// to the open row group of their file. A full group is sealed: any worker that is free encodes one of its chunks, and
// groups go to their files in the order in which they were sealed. So the bytes do not depend on the threads' timing.
#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/formats/parquet/chunk_writer.h"
#include "runtime/formats/parquet/to_physical.h"

namespace usql::rt::parquet {

// What the files of one output have in common.
struct Design {
  Design(std::span<const Field> fields, std::string_view column_options);

  std::vector<ColumnOptions> options;
  std::vector<Element> schema;
  Layout layout;
  std::vector<size_t> field_of_leaf;
  uint64_t group_rows = 0;
  uint64_t group_size = 0;
};

// The first step, for one worker.
class Splitter {
 public:
  explicit Splitter(const Design& design) : design_(design), stripes_(design.layout.leaves.size()) {}

  // Appends a stripe for each leaf.
  void split(const ColumnBatch& batch, Piece& piece);

 private:
  void add_values(size_t leaf, const char* values, size_t count);
  void split_flat(const Shape& shape, const char* values, size_t count);
  void split_nested(const Shape& shape, const char* value, uint32_t repetition);

  const Design& design_;
  std::vector<StripeBuffer> stripes_;
};

// The other two steps. It takes the pieces that Splitters fill.
class GroupWriter final : public Destination {
 public:
  GroupWriter(Job& job, const OutputFiles& files, Design design);

  const Design& design() const { return design_; }

  NamedFile* route(Worker& worker, const Slot* values) override { return files_->route(worker, values); }
  void write(const Piece& piece) override;
  void finish() override;
  // Returns when no sealed chunk is left to take.
  void encode_sealed(Worker& worker);

 private:
  struct OpenFile;
  struct Group {
    OpenFile* file = nullptr;
    std::vector<StripeBuffer> stripes;
    uint64_t size = 0;
    std::vector<Chunk> chunks;
    std::vector<Piece> pages;
    size_t unfinished = 0;
  };
  struct OpenFile {
    NamedFile* name = nullptr;
    std::unique_ptr<Group> group;
    std::vector<RowGroup> written;
    uint64_t size = kMagic.size();
  };

  void append(OpenFile& file, std::span<Stripe> stripes);
  void seal(OpenFile& file);
  void write_finished(std::unique_lock<std::mutex>& lock);
  void write_group(Group& group);
  void write_to(OpenFile& file, Piece& bytes);

  Job& job_;
  Design design_;
  std::unique_ptr<Destination> files_;
  uint32_t site_;
  std::vector<ChunkWriter> writers_;
  std::unordered_map<NamedFile*, OpenFile> open_;
  uint64_t open_size_ = 0;
  uint64_t open_limit_;
  bool keeps_spares_;

  std::mutex mutex_;
  std::condition_variable written_;
  std::deque<std::unique_ptr<Group>> sealed_;
  std::deque<std::pair<Group*, size_t>> unclaimed_;
  std::vector<std::unique_ptr<Group>> spare_;
  bool is_writing_ = false;
};

}  // namespace usql::rt::parquet

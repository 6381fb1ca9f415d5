// Writes Parquet files in three steps, of which only the short middle one takes turns.
//
// Each worker splits its batches into stripes of plain values. In the order of the tasks, the stripes are then given
// to the open row group of their file, which keeps large ones where they lie. A full group is sealed: any worker that
// is free encodes one of its chunks, and groups go to their files in the order in which they were sealed. So the bytes
// do not depend on the threads' timing.
#pragma once

#include <condition_variable>
#include <deque>

#include "runtime/formats/parquet/chunk_writer.h"
#include "runtime/formats/parquet/shelf.h"
#include "runtime/formats/parquet/splitter.h"

namespace usql::rt::parquet {

class OpenFile;

struct PendingGroup {
  // A stripe for each leaf.
  struct Part {
    std::shared_ptr<const void> owner;
    std::vector<Stripe> stripes;
  };

  OpenFile* file = nullptr;
  std::vector<Part> parts;
  std::vector<StripeBuffer> stripes;  // Copies, which follow the parts. None where this stands for the footer.
  uint64_t row_count = 0;
  uint64_t size = 0;     // Of both.
  Shelf::Place shelved;  // Where they all are instead, until a worker fetches them.
  std::vector<Chunk> chunks;
  std::vector<Piece> pages;
  size_t unfinished = 0;
};

// Where the bytes after a file's leading mark go.
class OpenFile {
 public:
  explicit OpenFile(const Design& design) : design_(design) {}
  virtual ~OpenFile() = default;

  // Of what has been appended.
  uint64_t row_count() const { return row_count_; }
  uint64_t plain_size() const { return plain_size_; }
  bool holds_stripes() const { return group_ != nullptr; }

 private:
  friend class GroupWriter;

  virtual void write(Piece& bytes) = 0;
  virtual void close(uint64_t /*size*/) {}

  const Design& design_;
  uint64_t row_count_ = 0;
  uint64_t plain_size_ = 0;
  // The open group: what is in memory, what is on the shelf, and the totals of both.
  std::unique_ptr<PendingGroup> group_;
  Shelf::Place shelved_;
  uint64_t group_rows_ = 0;
  uint64_t group_size_ = 0;
  std::vector<RowGroup> written_;
  uint64_t size_ = kMagic.size();
};

// The other two steps. One thread at a time calls any method but encode_sealed.
class GroupWriter {
 public:
  // Only with few files do groups keep pieces and spare buffers, which many would multiply; and none is then shelved.
  // `files`, if any, is where the bytes go, and is caught up with as they do.
  GroupWriter(Job& job, uint32_t site, bool has_few_files, Destination* files = nullptr);

  // Returns the piece's bytes, and may exchange its buffer for another.
  ByteReader begin_piece(Piece& piece);
  // Takes up to `most_rows` rows off the stripes, which lie in that piece.
  void append(OpenFile& file, std::span<Stripe> stripes, uint64_t most_rows = UINT64_MAX);
  // The bytes in memory of groups that are not sealed.
  uint64_t open_size() const { return open_size_; }
  void seal(OpenFile& file);
  // Frees the memory of the open group: seals it if it has `least` bytes, and else shelves it.
  void put_away(OpenFile& file, uint64_t least);
  void end(OpenFile& file);
  // Returns when no sealed chunk is left to take.
  void encode_sealed(Worker& worker);
  // Once every file has been ended, and while no task runs.
  void finish();

 private:
  using Claims = std::deque<std::pair<PendingGroup*, size_t>>;

  struct Lane {
    ChunkWriter writer;
    StripeBuffer whole;
  };

  void keep_part(PendingGroup& group, std::vector<Stripe> stripes) const;
  void encode(Lane& lane, PendingGroup& group, size_t leaf) const;
  void shelve(OpenFile& file);
  void offer_chunks(PendingGroup& group, Claims::iterator place);
  void write_finished(std::unique_lock<std::mutex>& lock);
  static void write_group(PendingGroup& group);

  Job& job_;
  uint32_t site_;
  std::vector<Lane> lanes_;
  uint64_t open_size_ = 0;
  bool has_few_files_;
  // The current piece's buffer, if groups may keep it, and all such buffers.
  std::shared_ptr<Buffer<>> lent_;
  std::vector<std::shared_ptr<Buffer<>>> loans_;
  Destination* files_;
  Shelf shelf_;

  std::mutex mutex_;
  std::condition_variable written_;
  std::deque<std::unique_ptr<PendingGroup>> sealed_;
  Claims unclaimed_;
  std::vector<std::unique_ptr<PendingGroup>> spare_;
  size_t encoded_ = 0;  // How many groups only wait to be written.
  bool is_writing_ = false;
};

}  // namespace usql::rt::parquet

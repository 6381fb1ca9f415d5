// Where an output's bytes go: one staged file, or one for each path that the data names.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/io/encoding.h"
#include "runtime/job/buffer.h"
#include "runtime/job/stage.h"

namespace usql::rt {

// Whole rows of UTF-8 from one task.
struct Piece {
  // The rows from `begin` to the next segment belong to one file of an output that the data names.
  struct Segment {
    size_t begin;
    struct NamedFile* file;
  };

  Buffer<> bytes;
  size_t size = 0;
  std::vector<Segment> segments;
  // Stands in for `bytes` once they are transcoded or compressed. Whoever changes those must clear it.
  std::string encoded;
  // Set where a task of a cluster has done that already.
  bool comes_encoded = false;
  // Set where a task has made it, and counted it for the profile.
  bool is_relayed = false;

  std::string_view view() const { return {bytes.data(), size}; }
  std::string_view segment(size_t index) const {
    const size_t end = index + 1 < segments.size() ? segments[index + 1].begin : size;
    return {bytes.data() + segments[index].begin, end - segments[index].begin};
  }
};

class Destination {
 public:
  virtual ~Destination() = default;

  // The file for a row, given a Slot for each of OutputFiles::columns; null where there is only one file.
  virtual NamedFile* route(Worker&, const Slot* /*values*/) { return nullptr; }
  // Likewise, given what target_of says of it.
  virtual NamedFile* file_at(const std::string& /*target*/) { return nullptr; }
  // What can be done to a piece before its turn, on all workers at once.
  virtual void prepare(Worker&, Piece&) {}
  // Takes pieces one at a time, in order, and may exchange their buffers for others.
  virtual void write(Piece& piece) = 0;
  // Does what `write` has left to all workers.
  virtual void catch_up(Worker&) {}
  virtual void finish() = 0;
};

// Each file starts with `header`.
std::unique_ptr<Destination> open_destination(Job& job, const OutputFiles& files, Encoding encoding,
                                              std::string header);
// `path` is the machine's, not the script's.
std::unique_ptr<Destination> open_single_file(Job& job, const std::string& path, Encoding encoding, std::string header);

// A new file that is no part of the commit.
std::unique_ptr<Destination> open_unstaged_file(Job& job, const std::string& path, std::string header);

}  // namespace usql::rt

// How rows cross between tasks. A task writes one file of parcels, and lists them in its report.
//
// A parcel is a block of records in the spill format, or a piece of an output. Records that go by hash are addressed to
// a task. Those of a sort are cut into ranges by their sender alone; the receivers then agree on their own ranges from
// the list of all parcels, so no stage is spent on sampling.
#pragma once

#include <deque>

#include "runtime/cluster/folder.h"
#include "runtime/io/ordered_output.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt::cluster {

struct Parcel {
  enum class Kind : uint32_t { kRows, kStates, kPiece, kEncodedPiece };

  uint32_t sink = 0;  // Its index among the job's.
  Kind kind = Kind::kRows;
  // For records, the task that is to have them. For a piece, the step that gave it.
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t text_size = 0;  // Of a piece. Its segments follow.
  // The least and the greatest key of a range.
  std::string low;
  std::string high;

  void pass(Wire& wire) { wire(sink, kind, address, offset, size, text_size, low, high); }
};

class Outbox {
 public:
  Outbox(Job& job, std::string path);
  ~Outbox();

  // From now on, what reaches the sink is written here.
  void collect(uint32_t number, RecordSink& sink);
  void collect(uint32_t number, OrderedOutput& output);
  void begin_step(uint64_t step) { step_ = step; }
  std::vector<Parcel> finish();

 private:
  class RecordOutlet;
  class PieceOutlet;

  // Any thread may call this.
  void write(Parcel parcel, std::span<const std::string_view> parts);

  Job& job_;
  GrowingFile file_;
  uint64_t step_ = 0;
  std::vector<RecordSink*> sinks_;
  std::vector<std::unique_ptr<RecordOutlet>> records_;
  std::vector<std::unique_ptr<PieceOutlet>> pieces_;
  std::mutex mutex_;
  std::vector<Parcel> parcels_;
};

class Inbox {
 public:
  explicit Inbox(Job& job) : job_(job), by_sink_(job.sinks().size()) {}

  // In the order of the stages, and then of the tasks.
  void add(std::string path, std::vector<Parcel> parcels);

  uint64_t bytes_for(uint32_t number) const;
  // Gives the sink one task's share of its records. The only share of one is all of them.
  void deliver(uint32_t number, RecordSink& sink, Job::Share share);
  void deliver(uint32_t number, OrderedOutput& output);

 private:
  struct Arrival {
    Parcel parcel;
    const std::string* path;
  };
  using Arrivals = std::vector<const Arrival*>;
  using Take = std::function<void(Worker&, const Parcel&, Buffer<>& bytes)>;

  // The first key of a share's range; nothing past the last share.
  std::optional<std::string> splitter(uint32_t number, Job::Share share) const;
  void read(const Arrivals& arrivals, Sink& sink, const Take& take);

  Job& job_;
  std::deque<std::string> paths_;
  std::vector<std::vector<Arrival>> by_sink_;
};

}  // namespace usql::rt::cluster

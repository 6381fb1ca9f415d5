// What earlier stages have sent.
#pragma once

#include <deque>

#include "runtime/cluster/parcel.h"
#include "runtime/io/ordered_output.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt::cluster {

class Inbox {
 public:
  explicit Inbox(Job& job);

  // In the order of the stages, and then of the tasks. The parcels outlast the inbox.
  void add(std::string path, const std::vector<Parcel>& parcels);

  uint64_t bytes_for(const Sink& sink) const { return by_sink_.at(&sink).bytes; }
  uint64_t rows_for(const Sink& sink) const { return by_sink_.at(&sink).count; }
  // All of a sink's records, where they lie.
  RecordList records_for(const Sink& sink) const;
  // Gives the inputs of one operator a task's share of their records, partitioned alike.
  void deliver(std::span<RecordSink* const> sinks, Job::Share share) const;
  // Gives a side of a join all of its records.
  void deliver_copy(RecordSink& sink) const;
  void deliver(Sink& sink, OrderedOutput& output) const;

 private:
  struct Sender {
    std::string path;
    std::optional<SpillFile> file;  // Once it is needed.
  };
  struct Arrival {
    const Parcel& parcel;
    Sender* sender;

    Extent extent() const;
  };
  using Arrivals = std::vector<const Arrival*>;
  struct Pile {
    std::vector<Arrival> arrivals;
    uint64_t bytes = 0;
    uint64_t count = 0;
  };

  Arrivals arrivals_for(const Sink& sink, Job::Share share) const;
  int choose_bits(const Arrivals& arrivals, bool is_copy) const;
  void deliver_by_hash(RecordSink& sink, const Arrivals& arrivals, int bits) const;
  void deliver_range(RecordSink& sink, Job::Share share) const;

  Job& job_;
  std::deque<Sender> senders_;
  std::map<const Sink*, Pile> by_sink_;
};

}  // namespace usql::rt::cluster

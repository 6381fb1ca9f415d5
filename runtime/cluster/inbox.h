// What earlier stages have sent.
#pragma once

#include <deque>

#include "runtime/cluster/parcel.h"
#include "runtime/io/ordered_output.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt::cluster {

class Inbox {
 public:
  explicit Inbox(Job& job) : job_(job) {}

  // In the order of the stages, and then of the tasks.
  void add(std::string path, std::vector<Parcel> parcels);

  uint64_t bytes_for(const Sink& sink) const;
  // Gives the inputs of one operator a task's share of their records, partitioned alike.
  void deliver(std::span<RecordSink* const> sinks, Job::Share share);
  // Gives a side of a join all of its records.
  void deliver_copy(RecordSink& sink);
  void deliver(Sink& sink, OrderedOutput& output);

 private:
  struct Sender {
    std::string path;
    std::optional<SpillFile> file;  // Once it is needed.
  };
  struct Arrival {
    Parcel parcel;
    Sender* sender;

    Extent extent() const;
  };
  using Arrivals = std::vector<const Arrival*>;

  Arrivals arrivals_for(const Sink& sink, Job::Share share) const;
  int choose_bits(const Arrivals& arrivals, bool is_copy) const;
  void deliver_by_hash(RecordSink& sink, const Arrivals& arrivals, int bits);
  void deliver_range(RecordSink& sink, Job::Share share);

  Job& job_;
  std::deque<Sender> senders_;
  std::map<const Sink*, std::vector<Arrival>> by_sink_;
};

}  // namespace usql::rt::cluster

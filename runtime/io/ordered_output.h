// Writes what tasks produce in the order of the tasks, while they run in parallel.
//
// A piece whose turn has not come is parked, and its worker goes on. Whoever holds the piece that is due writes it
// and every parked one that follows, so formatting overlaps with writing. The window of parked pieces is bounded: a
// worker that is too far ahead helps the destination, or waits. The earliest unfinished task never waits for a later
// one.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "runtime/io/destination.h"

namespace usql::rt {

class OrderedOutput : public Sink {
 public:
  OrderedOutput(Job& job, std::unique_ptr<Destination> destination);

  void begin_phase() override { due_task_ = 0; }
  // A worker with no task left helps the destination until all are written.
  void end_phase(Worker& worker) override;
  void cancel_after(uint64_t task) override;
  Pipeline* close() override;

  Destination& destination() const { return *destination_; }
  // Whether each task of a cluster can finish its own part. If not, it diverts its pieces to the committer.
  virtual bool is_written_in_parts() const { return false; }
  void divert(Destination& other) { written_ = &other; }

  // Takes the rows in `piece` and leaves an empty one. Every task of a phase ends with one such call.
  void hand_over(Worker& worker, Piece& piece, bool ends_task);

 private:
  struct Parked {
    Piece piece;
    bool ends_task;
  };

  template <class Condition>
  void help_until(Worker& worker, std::unique_lock<std::mutex>& lock, Condition may_go_on);
  void write_due(std::unique_lock<std::mutex>& lock);

  std::unique_ptr<Destination> destination_;
  Destination* written_ = destination_.get();
  uint64_t byte_limit_;
  size_t task_limit_;

  std::mutex mutex_;
  std::condition_variable moved_;
  std::multimap<uint64_t, Parked> parked_;
  uint64_t parked_bytes_ = 0;
  size_t parked_tasks_ = 0;
  std::vector<Piece> spare_;
  uint64_t due_task_ = 0;
  uint64_t failed_task_ = UINT64_MAX;
  bool is_writing_ = false;
};

}  // namespace usql::rt

// The receiving end of a RecordBuffer.
#pragma once

#include <deque>
#include <functional>

#include "runtime/operators/record_list.h"

namespace usql::rt {

// Owns the memory behind one RecordBuffer, from its first record until release().
class alignas(64) RecordWriter {
 public:
  // May rearrange the records in place.
  using Consumer = std::function<void(std::span<char> records)>;

  RecordWriter(Worker& worker, RecordBuffer& buffer, Consumer consumer);
  RecordWriter(const RecordWriter&) = delete;

  void make_room(size_t size);
  // Hands on what has been written.
  void drain();
  void release();

 private:
  Worker& worker_;
  RecordBuffer& buffer_;
  Consumer consumer_;
  Buffer<> memory_;
};

class Partitions;
class RecordSink;

// How the records of a sink must be brought together, where a job has many tasks.
struct Crossing {
  enum class Route : uint8_t { kNowhere, kByHash, kByRange, kToOne };

  Route route;
  Pipeline* pipeline;

  // The rest is for a side of a join.
  RecordSink* other_side = nullptr;
  // Whether no row of it comes out alone, so that every task may have all of them.
  bool can_be_copied = false;
  bool has_key = true;
};

// Takes records that are meant for other tasks, from all workers at once.
class Outlet {
 public:
  virtual void add(Worker& worker, Block block) = 0;

 protected:
  ~Outlet() = default;
};

// A sink with a RecordBuffer in each worker's locals.
class RecordSink : public Sink {
 public:
  void begin_phase() override;
  void end_task(Worker& worker) override;
  void end_phase(Worker& worker) override;

  virtual Crossing crossing() const = 0;
  // From now on, what this sink would keep goes there instead. It is then not closed, but finishes sending.
  void send_to(Outlet& rows, Outlet& states) {
    rows_out_ = &rows;
    states_out_ = &states;
  }
  virtual void finish_sending() {}
  // Takes all that was sent, in place of being fed. It is partitioned as the sink would have done it.
  virtual void receive(Partitions& /*sent*/, bool /*are_states*/) {
    fail("internal error: rows were sent to a stage that keeps none");
  }
  // For a side of a join: its keys that can filter the other side, and a way to let them without making a table.
  virtual std::vector<const FilteredKey*> filled_filters() const { return {}; }
  virtual void publish_filters(RecordList /*all*/) {}
  // Other tasks have the rest of its rows.
  void set_partial() { is_partial_ = true; }
  bool is_partial() const { return is_partial_; }

 protected:
  RecordSink(Job& job, uint64_t buffer_offset);

  virtual void take(Worker& worker, std::span<char> records) = 0;

  Job& job_;
  Outlet* rows_out_ = nullptr;
  Outlet* states_out_ = nullptr;

 private:
  std::deque<RecordWriter> writers_;
  bool is_partial_ = false;
};

inline Block block_of(std::span<char> records) { return {records.data(), records.size()}; }

}  // namespace usql::rt

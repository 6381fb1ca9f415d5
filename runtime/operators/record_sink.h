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

// A sink with a RecordBuffer in each worker's locals.
class RecordSink : public Sink {
 public:
  void begin_phase() override;
  void end_task(Worker& worker) override;
  void end_phase(Worker& worker) override;

 protected:
  RecordSink(Job& job, uint64_t buffer_offset);

  virtual void take(Worker& worker, std::span<char> records) = 0;

  Job& job_;

 private:
  std::deque<RecordWriter> writers_;
};

inline Block block_of(std::span<char> records) { return {records.data(), records.size()}; }

}  // namespace usql::rt

// Record buffers, and the relay, which is no more than one.
#include "runtime/operators/record_sink.h"

namespace usql::rt {
namespace {

constexpr size_t kBufferSize = size_t{32} << 10;
constexpr size_t kLargestRecord = size_t{256} << 20;
static_assert(kLargestRecord - 1 == ~Record::kLarge);

class Relay final : public RecordSink {
 public:
  Relay(Job& job, uint64_t buffer_offset, Pipeline& pipeline) : RecordSink(job, buffer_offset), pipeline_(pipeline) {}

  Pipeline* streams_into() const override { return &pipeline_; }
  Pipeline* close() override { return &pipeline_; }
  Crossing crossing() const override { return {Crossing::Route::kNowhere, &pipeline_}; }

 private:
  void take(Worker& worker, std::span<char> records) override {
    for_each_batch(block_of(records), [&](std::span<const Record* const> rows) {
      const RecordBatch batch{rows.data(), rows.size()};
      pipeline_.run(worker, &batch);
    });
  }

  Pipeline& pipeline_;
};

}  // namespace

RecordWriter::RecordWriter(Worker& worker, RecordBuffer& buffer, Consumer consumer)
    : worker_(worker), buffer_(buffer), consumer_(std::move(consumer)) {
  buffer = {nullptr, nullptr, this};
}

void RecordWriter::make_room(size_t size) {
  if (size >= kLargestRecord)
    fail("a row of ", size >> 20, " MB is too large: the limit is ", kLargestRecord >> 20, " MB");
  drain();
  buffer_.cursor = memory_.reserve(std::max(size, kBufferSize));
  buffer_.limit = buffer_.cursor + std::min(memory_.capacity(), kLargestRecord - 1);
}

void RecordWriter::drain() {
  if (buffer_.cursor == memory_.data()) return;
  worker_.job->check_cancelled(worker_);
  const uint32_t site = worker_.site;
  try {
    consumer_({memory_.data(), std::exchange(buffer_.cursor, memory_.data())});
  } catch (...) {
    // The row that the calling pipeline has reached is not the one at fault.
    worker_.job->rethrow_at(worker_.site);
  }
  worker_.site = site;
}

void RecordWriter::release() {
  drain();
  memory_ = {};
  buffer_.cursor = buffer_.limit = nullptr;
}

RecordSink::RecordSink(Job& job, uint64_t buffer_offset) : job_(job) {
  for (size_t index = 0; index < job.worker_count(); ++index) {
    Worker& worker = job.worker(index);
    writers_.emplace_back(worker, worker.local<RecordBuffer>(buffer_offset), [this, &worker](std::span<char> records) {
      count_bytes(worker, records.size());
      take(worker, records);
    });
  }
}

void RecordSink::begin_phase() {
  if (streams_into() == nullptr) job_.memory().make_room();
}

void RecordSink::end_task(Worker& worker) {
  if (streams_into() != nullptr) writers_[worker.index].drain();
}

void RecordSink::end_phase(Worker& worker) { writers_[worker.index].release(); }

void usql_records_flush(RecordBuffer* buffer, uint64_t size) { buffer->writer->make_room(size); }

Sink* usql_relay(Job* job, uint64_t locals_offset, Pipeline* pipeline) {
  return &job->add<Relay>(*job, locals_offset, *pipeline);
}

}  // namespace usql::rt

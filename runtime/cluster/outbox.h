// What a task sends to later stages.
#pragma once

#include "runtime/cluster/parcel.h"
#include "runtime/io/ordered_output.h"
#include "runtime/operators/record_sink.h"

namespace usql::rt::cluster {

class Outbox {
 public:
  Outbox(Job& job, std::string path);
  ~Outbox();

  // From now on, what reaches the sink is written here.
  void collect(uint32_t number, RecordSink& sink);
  void collect(uint32_t number, OrderedOutput& output);
  void begin_step(uint32_t step) { step_ = step; }
  std::vector<Parcel> finish();

 private:
  class RecordOutlet;
  class PieceOutlet;

  // Any thread may call this. The parts hold the parcels, one after another.
  void write(std::span<Parcel> parcels, std::span<const std::string_view> parts);

  Job& job_;
  GrowingFile file_;
  uint32_t step_ = 0;
  std::vector<RecordSink*> sinks_;
  std::vector<std::unique_ptr<RecordOutlet>> records_;
  std::vector<std::unique_ptr<PieceOutlet>> pieces_;
  std::mutex mutex_;
  std::vector<Parcel> parcels_;
};

}  // namespace usql::rt::cluster

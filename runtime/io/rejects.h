// What `silent : true` drops and nulls: always counted, and with --rejects also written to a file, in input order.
#pragma once

#include "runtime/io/ordered_output.h"

namespace usql::rt {

// The pipeline of each silent scan feeds this sink.
class Rejects final : public Sink {
 public:
  explicit Rejects(Job& job);

  bool are_kept() const { return output_ != nullptr; }
  OrderedOutput* output() const { return output_.get(); }
  void count(uint64_t dropped_rows, uint64_t nulled_cells);
  void keep(Worker& worker, std::string_view path, uint64_t line, std::string_view reason, std::string_view text);
  uint64_t dropped_rows() const { return dropped_rows_; }
  uint64_t nulled_cells() const { return nulled_cells_; }
  void forget_counts() { dropped_rows_ = nulled_cells_ = 0; }
  void print_summary() const;

  void begin_phase() override;
  void end_task(Worker& worker) override;
  void cancel_after(uint64_t task) override;
  Pipeline* close() override;

 private:
  Job& job_;
  std::unique_ptr<OrderedOutput> output_;
  std::vector<Piece> pieces_;
  std::atomic<uint64_t> dropped_rows_ = 0;
  std::atomic<uint64_t> nulled_cells_ = 0;
};

}  // namespace usql::rt

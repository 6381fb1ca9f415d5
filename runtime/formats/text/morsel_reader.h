// One worker's part in a scan: it reads a morsel, indexes it, and hands its rows to the pipeline.
//
// A morsel is a range of a file's bytes, and owns the rows that start in it. Only the morsel before it can say where
// the first of them is, since a line break may be inside quotes. So a morsel guesses the first line start and indexes
// from there at once, then waits for its predecessor's index, and indexes again if the guess was wrong. No row
// reaches the pipeline before that, because what a pipeline does cannot be undone.
#pragma once

#include <map>

#include "runtime/formats/text/messages.h"
#include "runtime/formats/text/row_index.h"
#include "runtime/io/morsel_scan.h"

namespace usql::rt {

class TextContext final : public MorselReader, private RowOrigins {
 public:
  TextContext(Worker& worker, const Dialect& dialect, const TextKernels& kernels, const Pipeline& pipeline);

  bool read_morsel(const InputFile& file, Input* shared, uint64_t number, Handover& handover) override;

  const void* read_field(const uint32_t* separators, uint32_t size, uint32_t column);

 private:
  struct Reject {
    std::string reason;
    std::string text;
  };

  size_t find_line_start(size_t from) const;
  void settle_start(size_t end, bool has_guess, Handover& handover);
  size_t skip_lines(size_t position, size_t end, uint64_t& count);
  void consume(size_t begin);
  void run_batches();
  void report_rejects(size_t begin);

  String decode_field(std::string_view raw, bool is_quoted);
  [[gnu::cold]] const void* reject_field(const uint32_t* separators, const Column& column, String field);
  std::string describe_row(uint32_t row) const override;
  std::string_view row_text(size_t row) const;
  BadRow locate(std::string_view text) const;

  Worker& worker_;
  const Dialect& dialect_;
  const TextKernels& kernels_;
  const Pipeline& pipeline_;
  const bool keeps_rejects_;
  const InputFile* file_ = nullptr;
  std::unique_ptr<Input> input_;
  TextWindow window_;
  RowIndex index_;
  const RowIndex::Run* run_ = nullptr;
  uint64_t first_line_ = 0;
  uint64_t nulled_cells_ = 0;
  std::multimap<size_t, Reject> rejects_;  // By position.
  Slot value_;
};

}  // namespace usql::rt

// For formats that are read a row at a time: gathers the rows into batches, and remembers where each came from.
#pragma once

#include <functional>

#include "runtime/formats/columns.h"
#include "runtime/io/file_set.h"

namespace usql::rt {

class RowCollector final : private RowOrigins {
 public:
  // The line at which a row of the current file starts, given the position that came with it; 0 if it has none.
  using LineFinder = std::function<uint64_t(uint64_t position)>;

  RowCollector(Worker& worker, std::span<const Field> fields, const Pipeline& pipeline, LineFinder line_of);

  void start_file(const InputFile& file) { file_ = &file; }
  // Starts a row in which every value is null or default(T).
  void start_row(uint64_t position) {
    if (positions_.size() == kBatchRows) flush();
    positions_.push_back(position);
  }
  // Of the current row.
  char* value(size_t field) const { return places_[field].column + (positions_.size() - 1) * places_[field].size; }
  // Marks a value that has been stored as not null.
  void set_present(size_t field) const {
    if (places_[field].flag != 0) value(field)[places_[field].flag] = 1;
  }
  // For the bytes of the current row's values.
  Arena& arena() { return arena_; }
  // Due before anything that the values view goes away.
  void flush();

  // Fails the job at `position`, unless one of the rows before it does.
  [[noreturn]] void fail_at(uint64_t position, std::string_view message);
  [[noreturn]] void fail_row(std::string_view message);

 private:
  struct Place {
    char* column;
    uint32_t size;
    uint32_t flag;  // Where a Nullable has it; else 0.
  };

  std::string place(uint64_t position) const;
  std::string describe_row(uint32_t row) const override;

  Worker& worker_;
  std::span<const Field> fields_;
  const Pipeline& pipeline_;
  LineFinder line_of_;
  const InputFile* file_ = nullptr;
  ColumnArrays arrays_;
  std::vector<Place> places_;
  std::vector<uint64_t> positions_;
  Arena arena_;
  Arena::Mark empty_ = arena_.mark();
};

// Once `pipeline` has finished, fails the job if the row path matched nothing in files that were not empty: like a file
// set that matches nothing, that is more likely a slip than a wish to overwrite results with nothing.
void require_rows(Job& job, Pipeline& pipeline, std::string_view row_path, uint32_t site,
                  std::function<bool()> matched_nothing);

// Adds a source that has `read` take each file whole, on one worker.
void add_whole_file_scan(Job& job, const ScanRequest& request, Pipeline& pipeline,
                         std::function<void(const InputFile& file, RowCollector& rows)> read);

}  // namespace usql::rt

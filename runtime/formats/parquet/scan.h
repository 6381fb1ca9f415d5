// A source over a list of Parquet files.
//
// All footers are read first, in parallel. A task is then a row group, or a slice of a large one. A worker that takes
// a later slice of the group that it has open goes on from where it stopped, and passes over other workers' pages
// unread.
#pragma once

#include "runtime/formats/parquet/reader.h"

namespace usql::rt::parquet {

class Scan : public Source {
 public:
  Scan(Job& job, const ScanRequest& request, Pipeline& pipeline);

  void add_file(InputFile file);
  uint64_t size() const override { return size_; }
  uint64_t estimate() override;
  uint64_t work() override;
  double passing() const override { return passing_; }
  bool tests(const KeyFilter& filter) const override;
  bool divides() const override { return true; }
  void run() override;

 protected:
  // The first is asked when the scan runs, and the second on any worker. Files are numbered as they were added.
  virtual bool wants(size_t /*file*/) const { return true; }
  virtual Layout bind(size_t /*file*/, std::span<const Field> fields, const std::vector<Element>& schema) const {
    return bind_fields(fields, schema);
  }

 private:
  struct Share;
  class SliceReader;

  void read_footers();
  // Returns the number of tasks.
  uint64_t share_out(std::vector<Share>& shares) const;

  Job& job_;
  std::vector<InputFile> files_;
  std::vector<Field> fields_;
  std::vector<Comparison> comparisons_;
  std::span<const RowTest> tests_;
  uint64_t reduction_;
  std::vector<Contents> contents_;
  uint64_t size_ = 0;
  // The last estimate, and how many of the tests' filters had been published then.
  uint64_t estimate_ = 0;
  double passing_ = 1;
  std::optional<ptrdiff_t> estimated_with_;
};

}  // namespace usql::rt::parquet

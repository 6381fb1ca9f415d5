#include "runtime/formats/row_collector.h"

#include "runtime/job/job.h"

namespace usql::rt {
namespace {

class WholeFileScan final : public Source {
 public:
  using Read = std::function<void(const InputFile&, RowCollector&)>;

  WholeFileScan(Job& job, const ScanRequest& request, Pipeline& pipeline, Read read)
      : Source(pipeline),
        job_(job),
        files_(find_input_files(job, request.files)),
        fields_(request.fields, request.fields + request.field_count),
        read_(std::move(read)) {}

  uint64_t size() const override {
    uint64_t bytes = 0;
    for (const InputFile& file : files_) bytes += file.size;
    return bytes;
  }

  bool divides() const override { return true; }

  void run() override {
    std::vector<std::optional<RowCollector>> collectors(job_.worker_count());
    job_.run_share(pipeline(), files_.size(), [&](Worker& worker, uint64_t task) {
      std::optional<RowCollector>& rows = collectors[worker.index];
      if (!rows) rows.emplace(worker, fields_, pipeline(), [](uint64_t line) { return line; });
      rows->start_file(files_[task]);
      read_(files_[task], *rows);
      rows->flush();
    });
    files_ = {};
  }

 private:
  Job& job_;
  std::vector<InputFile> files_;
  std::vector<Field> fields_;
  Read read_;
};

class RowPathCheck final : public Sink {
 public:
  RowPathCheck(std::string message, std::function<bool()> fails)
      : message_(std::move(message)), fails_(std::move(fails)) {}

  Pipeline* close() override { return fails_() ? throw JobError(message_) : nullptr; }

 private:
  std::string message_;
  std::function<bool()> fails_;
};

}  // namespace

RowCollector::RowCollector(Worker& worker, std::span<const Field> fields, const Pipeline& pipeline, LineFinder line_of)
    : worker_(worker), fields_(fields), pipeline_(pipeline), line_of_(std::move(line_of)), arrays_(fields) {
  for (size_t field = 0; field < fields.size(); ++field) {
    const TypeInfo& type = *fields[field].type;
    places_.push_back(
        {arrays_.columns()[field], type.size, type.shape == TypeShape::kNullable ? type.arguments[0]->size : 0});
  }
}

void RowCollector::flush() {
  worker_.job->check_cancelled(worker_);
  const ColumnBatch batch{arrays_.columns(), positions_.size(), file_->values.data()};
  if (batch.row_count != 0) pipeline_.run(worker_, &batch, this);
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (fields_[field].is_used != 0) std::memset(batch.columns[field], 0, batch.row_count * fields_[field].type->size);
  }
  positions_.clear();
  arena_.release(empty_);
}

std::string RowCollector::place(uint64_t position) const {
  const uint64_t line = line_of_(position);
  return line == 0 ? printable(file_->path) : concat(printable(file_->path), ':', line);
}

void RowCollector::fail_at(uint64_t position, std::string_view message) {
  const std::string text = concat(place(position), ": error: ", message);
  flush();
  throw JobError(text);
}

void RowCollector::fail_row(std::string_view message) {
  const uint64_t position = positions_.back();
  positions_.pop_back();
  fail_at(position, message);
}

std::string RowCollector::describe_row(uint32_t row) const {
  return row < positions_.size() ? concat('\n', place(positions_[row]), ": note: in this row") : "";
}

void require_rows(Job& job, Pipeline& pipeline, std::string_view row_path, uint32_t site,
                  std::function<bool()> matched_nothing) {
  if (job.options().allow_empty) return;
  pipeline.feed(job.add<RowPathCheck>(concat(job.place(site), ": error: the row path '", printable(row_path),
                                             "' matches no row; pass --allow-empty to read that as an empty rowset"),
                                      std::move(matched_nothing)));
}

void add_whole_file_scan(Job& job, const ScanRequest& request, Pipeline& pipeline, WholeFileScan::Read read) {
  job.add<WholeFileScan>(job, request, pipeline, std::move(read));
}

}  // namespace usql::rt

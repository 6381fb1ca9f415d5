#include "runtime/formats/parquet/scan.h"

#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/parquet/reader.h"
#include "runtime/job/job.h"

namespace usql::rt {
namespace parquet {
namespace {

// A guess, used only to put sources in order beside text.
constexpr uint64_t kCompressionRatio = 3;

template <class Body>
auto naming(const InputFile& file, Body body) {
  try {
    return body();
  } catch (const JobError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw JobError(concat(printable(file.path), ": error: ", printable(error.what(), 4096)));
  }
}

struct Share {
  uint64_t first_task;
  uint64_t slice_rows;
  const InputFile* file;
  const Layout* layout;
  const Contents::Group* group;
};

class SliceReader final : public RowOrigins {
 public:
  explicit SliceReader(std::span<const Field> fields) : reader_(fields) {}

  void read(Worker& worker, const Pipeline& pipeline, const Share& share, uint64_t slice) {
    const uint64_t begin = slice * share.slice_rows;
    const uint64_t end = std::min(begin + share.slice_rows, share.group->row_count);
    naming(*share.file, [&] {
      if (share_ == nullptr || share_->file != share.file) input_ = open_plain_input(*share.file);
      if (std::exchange(share_, &share) != &share) reader_.start(*input_, *share.layout, *share.group);
      reader_.skip_to(begin);
    });
    while (reader_.position() != end) {
      batch_ = naming(*share.file, [&] { return reader_.read(end); });
      batch_.file_values = share.file->values.data();
      pipeline.run(worker, &batch_, this);
    }
  }

  std::string describe_row(uint32_t row) const override {
    if (row >= batch_.row_count) return "";
    const uint64_t number = share_->group->first_row + reader_.position() - batch_.row_count + row + 1;
    return concat('\n', printable(share_->file->path), ": note: in row ", number);
  }

 private:
  GroupReader reader_;
  const Share* share_ = nullptr;
  std::unique_ptr<Input> input_;
  ColumnBatch batch_{};
};

struct ParquetExtractor final : Extractor {
  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    Scan& scan = job.add<Scan>(job, request, pipeline);
    for (InputFile& file : find_input_files(job, request.files)) scan.add_file(std::move(file));
  }
};

}  // namespace

Scan::Scan(Job& job, const ScanRequest& request, Pipeline& pipeline)
    : Source(pipeline),
      job_(job),
      fields_(request.fields, request.fields + request.field_count),
      comparisons_(request.comparisons, request.comparisons + request.comparison_count) {}

void Scan::add_file(InputFile file) {
  size_ += file.size * kCompressionRatio;
  files_.push_back(std::move(file));
}

void Scan::run() {
  std::vector<Contents> contents(files_.size());
  job_.run_tasks(files_.size(), [&](Worker&, uint64_t index) {
    const InputFile& file = files_[index];
    if (!wants(index)) return;
    contents[index] = naming(file, [&] {
      const Footer footer = read_footer(*open_plain_input(file), file.size);
      return select_contents(footer, bind(index, fields_, footer.schema), comparisons_);
    });
  });

  // With the usual morsel size, the row groups of DuckDB, and our own, are one slice each.
  const uint64_t most_rows = (job_.options().morsel_size + 1) / 2;
  std::vector<Share> shares;
  uint64_t task_count = 0;
  for (size_t index = 0; index < files_.size(); ++index) {
    job_.file_tally().add_parts("row group", contents[index].groups.size(), contents[index].pruned_groups);
    for (const Contents::Group& group : contents[index].groups) {
      shares.push_back({task_count, most_rows, &files_[index], &contents[index].layout, &group});
      task_count += (group.row_count + most_rows - 1) / most_rows;
    }
  }
  std::vector<std::unique_ptr<SliceReader>> readers(job_.worker_count());
  job_.run_phase(pipeline(), task_count, [&](Worker& worker, uint64_t task) {
    std::unique_ptr<SliceReader>& reader = readers[worker.index];
    if (reader == nullptr) reader = std::make_unique<SliceReader>(fields_);
    const Share& share = *std::prev(std::ranges::upper_bound(shares, task, {}, &Share::first_task));
    reader->read(worker, pipeline(), share, task - share.first_task);
  });
  files_ = {};
}

}  // namespace parquet

Extractor* ParquetExtractors::Parquet(Arena& arena) { return arena.make<parquet::ParquetExtractor>(); }

}  // namespace usql::rt

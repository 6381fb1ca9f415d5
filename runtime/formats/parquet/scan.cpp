#include "runtime/formats/parquet/scan.h"

#include "runtime/abi/records.h"
#include "runtime/formats/parquet/key_coder.h"
#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/parquet/sieve.h"
#include "runtime/job/job.h"

namespace usql::rt {
namespace parquet {
namespace {

// Guesses, used only to put sources in order beside text.
constexpr uint64_t kCompressionRatio = 3;
constexpr double kBytesPerRow = 64;
// An estimate tests the first batch of a few row groups.
constexpr size_t kMostSamples = 2;
constexpr double kLeastSampledRows = kBatchRows;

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

struct ParquetExtractor final : Extractor {
  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    Scan& scan = job.add<Scan>(job, request, pipeline);
    for (InputFile& file : find_input_files(job, request.files)) scan.add_file(std::move(file));
  }
};

}  // namespace

struct Scan::Share {
  uint64_t first_task;
  uint64_t slice_rows;
  const InputFile* file;
  const Layout* layout;
  const Contents::Group* group;
};

class Scan::SliceReader final : public RowOrigins {
 public:
  explicit SliceReader(const Scan& scan)
      : fields_(scan.fields_), reader_(fields_), sieve_(fields_, scan.tests_), coder_(fields_) {}

  // The share of a group's first rows that pass the tests.
  double sample(Worker& worker, const Share& share) {
    return naming(*share.file, [&] {
      open(share);
      const size_t passed = next_batch(worker, share.group->row_count).size();
      return (static_cast<double>(passed) + 0.25) / static_cast<double>(batch_rows_);
    });
  }

  void read(Worker& worker, const Pipeline& pipeline, const Share& share, uint64_t slice) {
    const uint64_t begin = slice * share.slice_rows;
    const uint64_t end = std::min(begin + share.slice_rows, share.group->row_count);
    naming(*share.file, [&] { open(share); });
    for (reader_.skip_to(begin); reader_.position() != end;) {
      const std::span<const uint16_t> rows = naming(*share.file, [&] {
        const std::span<const uint16_t> passed = next_batch(worker, end);
        if (!passed.empty()) worker.key_codes = coder_.code(reader_, batch_rows_);
        for (size_t field = 0; field < fields_.size() && !passed.empty(); ++field) {
          const bool is_coded = fields_[field].is_key != 0 && worker.key_codes != nullptr;
          if (fields_[field].is_only_tested == 0 && !is_coded) reader_.fetch(field, passed);
        }
        return passed;
      });
      const ColumnBatch batch{reader_.columns(), rows.size(), share.file->values.data(), rows.data()};
      if (!rows.empty()) pipeline.run(worker, &batch, this);
      worker.key_codes = nullptr;
    }
  }

  std::string describe_row(uint32_t row) const override {
    if (row >= batch_rows_) return "";
    const uint64_t number = share_->group->first_row + reader_.position() - batch_rows_ + row + 1;
    return concat('\n', printable(share_->file->path), ": note: in row ", number);
  }

 private:
  void open(const Share& share) {
    if (share_ == nullptr || share_->file != share.file) input_ = open_plain_input(*share.file);
    if (std::exchange(share_, &share) == &share) return;
    reader_.start(*input_, *share.layout, *share.group);
    sieve_.start_group();
    coder_.start_group();
  }

  std::span<const uint16_t> next_batch(Worker& worker, uint64_t end) {
    batch_rows_ = reader_.advance(end);
    return sieve_.apply(worker, reader_, batch_rows_);
  }

  std::span<const Field> fields_;
  GroupReader reader_;
  Sieve sieve_;
  KeyCoder coder_;
  const Share* share_ = nullptr;
  std::unique_ptr<Input> input_;
  size_t batch_rows_ = 0;
};

Scan::Scan(Job& job, const ScanRequest& request, Pipeline& pipeline)
    : Source(pipeline),
      job_(job),
      fields_(request.fields, request.fields + request.field_count),
      comparisons_(request.comparisons, request.comparisons + request.comparison_count),
      tests_(request.tests, request.test_count),
      reduction_(request.reduction) {}

void Scan::add_file(InputFile file) {
  size_ += file.size * kCompressionRatio;
  files_.push_back(std::move(file));
}

void Scan::read_footers() {
  if (!contents_.empty()) return;
  contents_.resize(files_.size());
  job_.run_tasks(files_.size(), [&](Worker&, uint64_t index) {
    const InputFile& file = files_[index];
    if (!wants(index)) return;
    contents_[index] = naming(file, [&] {
      const Footer footer = read_footer(*open_plain_input(file), file.size);
      return select_contents(footer, bind(index, fields_, footer.schema), comparisons_);
    });
  });
}

uint64_t Scan::share_out(std::vector<Share>& shares) const {
  // With the usual morsel size, the row groups of DuckDB, and our own, are one slice each.
  const uint64_t most_rows = (job_.options().morsel_size + 1) / 2;
  uint64_t task_count = 0;
  for (size_t index = 0; index < files_.size(); ++index) {
    for (const Contents::Group& group : contents_[index].groups) {
      shares.push_back({task_count, most_rows, &files_[index], &contents_[index].layout, &group});
      task_count += (group.row_count + most_rows - 1) / most_rows;
    }
  }
  return task_count;
}

uint64_t Scan::estimate() {
  if (reduction_ == 0) return size();
  const auto is_published = [](const RowTest& test) { return test.filter != nullptr && test.filter->bits != nullptr; };
  const ptrdiff_t published = std::ranges::count_if(tests_, is_published);
  if (std::exchange(estimated_with_, published) == published) return estimate_;
  read_footers();
  std::vector<Share> shares;
  share_out(shares);
  double rows = 0;
  for (const Share& share : shares) rows += static_cast<double>(share.group->row_count);
  if (rows > kLeastSampledRows && (published != 0 || std::ranges::contains(tests_, nullptr, &RowTest::filter))) {
    const size_t count = (std::min(shares.size(), 2 * kMostSamples) + 1) / 2;
    double passing = 0;
    job_.run_tasks(1, [&](Worker& worker, uint64_t) {
      SliceReader reader(*this);
      for (size_t index = 0; index < count; ++index)
        passing += reader.sample(worker, shares[(2 * index + 1) * shares.size() / (2 * count)]);
    });
    rows *= passing_ = std::min(passing / static_cast<double>(count), 1.0);
  }
  return estimate_ = static_cast<uint64_t>(rows * kBytesPerRow) / reduction_;
}

bool Scan::tests(const KeyFilter& filter) const { return std::ranges::contains(tests_, &filter, &RowTest::filter); }

uint64_t Scan::work() {
  read_footers();
  uint64_t work = 0;
  for (const Contents& contents : contents_) {
    for (const Contents::Group& group : contents.groups) {
      work += group.row_count;
      for (const Chunk& chunk : group.chunks) work += chunk.plain_size + chunk.entry_count;
    }
  }
  return work;
}

void Scan::run() {
  read_footers();
  for (const Contents& contents : contents_)
    job_.file_tally().add_parts("row group", contents.groups.size(), contents.pruned_groups);
  std::vector<Share> shares;
  const uint64_t task_count = share_out(shares);
  std::vector<std::unique_ptr<SliceReader>> readers(job_.worker_count());
  job_.run_share(pipeline(), task_count, [&](Worker& worker, uint64_t task) {
    std::unique_ptr<SliceReader>& reader = readers[worker.index];
    if (reader == nullptr) reader = std::make_unique<SliceReader>(*this);
    const Share& share = *std::prev(std::ranges::upper_bound(shares, task, {}, &Share::first_task));
    reader->read(worker, pipeline(), share, task - share.first_task);
  });
  files_ = {};
  contents_ = {};
}

}  // namespace parquet

Extractor* ParquetExtractors::Parquet(Arena& arena) { return arena.make<parquet::ParquetExtractor>(); }

}  // namespace usql::rt

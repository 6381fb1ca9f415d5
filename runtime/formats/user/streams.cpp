#include "runtime/formats/user/streams.h"

#include "runtime/formats/columns.h"
#include "runtime/io/input.h"
#include "runtime/job/job.h"
#include "stdlib/core/operator_call.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {
namespace {

constexpr uint64_t kMorselsPerSplit = 16;

// The lines of a file that start from `begin` and before `end`.
class Split final : public usql::Input, public RowOrigins {
 public:
  Split(Worker& worker, const InputFile& file, uint64_t begin, uint64_t end)
      : Input({}, file.path, begin == 0),
        worker_(worker),
        file_(file),
        input_(open_input(file, {})),
        begin_(line_start(begin)),
        next_(begin_),
        end_(begin_ >= end     ? begin_
             : end < file.size ? line_start(end)
                               : UINT64_MAX) {}

  bool is_idle() const { return begin_ == end_; }

  std::string describe_row(uint32_t) const override {
    if (lines_read() == 0) return concat('\n', printable(file_.path), ": note: in this file");
    return concat('\n', printable(file_.path), ':', count_lines(*open_input(file_, {}), begin_) + lines_read(),
                  ": note: in this row");
  }

  KeptError error;

 private:
  uint64_t line_start(uint64_t from) const {
    char bytes[1024];
    for (uint64_t at = from; at != 0; at += sizeof bytes) {
      const std::string_view text(bytes, input_->read(at - 1, bytes, sizeof bytes));
      if (const size_t found = text.find('\n'); found != std::string_view::npos) return at + found;
      if (text.size() < sizeof bytes) return file_.size;
    }
    return 0;
  }

  size_t fill(char* to, size_t size) override {
    size = error.around([&] {
      worker_.job->check_cancelled(worker_);
      input_->forget_before(next_);
      return input_->read(next_, to, std::min<uint64_t>(size, end_ - next_));
    });
    next_ += size;
    return size;
  }

  Worker& worker_;
  const InputFile& file_;
  std::unique_ptr<rt::Input> input_;
  uint64_t begin_;
  uint64_t next_;
  uint64_t end_;
};

class SplitScan final : public Source {
 public:
  SplitScan(Job& job, std::vector<InputFile> files, bool splittable, Pipeline& pipeline)
      : Source(pipeline), job_(job), files_(std::move(files)) {
    const uint64_t step = kMorselsPerSplit * job.options().morsel_size;
    for (const InputFile& file : files_) {
      uint64_t begin = 0;
      for (; splittable && !is_streamed(file, {}) && begin + step < file.size; begin += step)
        tasks_.push_back({&file, begin, begin + step});
      tasks_.push_back({&file, begin, UINT64_MAX});
      size_ += file.size;
    }
  }

  uint64_t size() const override { return size_; }

  bool divides() const override { return true; }

  void run() override {
    job_.run_share(pipeline(), tasks_.size(), [this](Worker& worker, uint64_t task) {
      const auto [file, begin, end] = tasks_[task];
      Split split(worker, *file, begin, end);
      usql::Input* handle = &split;
      char* column = reinterpret_cast<char*>(&handle);
      const ColumnBatch batch{&column, 1, file->values.data()};
      if (!split.is_idle()) pipeline().run(worker, &batch, &split);
      split.error.rethrow();
    });
    files_ = {};
  }

 private:
  struct Task {
    const InputFile* file;
    uint64_t begin;
    uint64_t end;
  };

  Job& job_;
  std::vector<InputFile> files_;
  std::vector<Task> tasks_;
  uint64_t size_ = 0;
};

struct InputExtractor final : Extractor {
  explicit InputExtractor(bool is_splittable) : splittable(is_splittable) {}

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    job.add<SplitScan>(job, find_input_files(job, request.files), splittable, pipeline);
  }

  bool splittable;
};

class BytesOutput final : public ColumnOutput {
 public:
  BytesOutput(Job& job, const OutputRequest& request)
      : ColumnOutput(job, request, open_destination(job, request.files, {}, "")) {}

 private:
  void encode(Worker&, const ColumnBatch& batch, Piece& piece) override {
    for (size_t row = 0; row < batch.row_count; ++row) {
      const std::string_view bytes = load<String>(batch.columns[0] + row * sizeof(String)).view();
      bytes.copy(extend(piece, bytes.size()), bytes.size());
    }
  }
};

struct BytesOutputter final : Outputter {
  Sink& add_output(Job& job, const OutputRequest& request) const override { return job.add<BytesOutput>(job, request); }
};

}  // namespace

Extractor* Streams::Inputs(Arena& arena, bool splittable) { return arena.make<InputExtractor>(splittable); }

Outputter* Streams::Bytes(Arena& arena) { return arena.make<BytesOutputter>(); }

}  // namespace usql::rt

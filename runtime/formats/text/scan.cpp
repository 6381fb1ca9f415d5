// The source behind a text EXTRACT: it cuts the files into tasks.
//
// A large file is a task for each morsel, and small ones share a task. A compressed or transcoded file can only be
// decoded in order: where there are enough of them, each is one task; otherwise each gets a phase of its own, in
// which workers take turns to decode a morsel and then parse in parallel.
#include "runtime/formats/text/morsel_reader.h"
#include "runtime/io/rejects.h"
#include "runtime/job/job.h"

namespace usql::rt {
namespace {

constexpr size_t kMostFilesPerTask = 64;
// A guess, used only to put sources in order.
constexpr uint64_t kCompressionRatio = 4;

class TextScan final : public Source {
 public:
  TextScan(Job& job, std::vector<InputFile> files, Dialect dialect, Pipeline& pipeline)
      : Source(pipeline), job_(job), files_(std::move(files)), dialect_(std::move(dialect)) {
    for (const InputFile& file : files_) size_ += file.size * (is_streamed(file, {}) ? kCompressionRatio : 1);
  }

  uint64_t size() const override { return size_; }

  void run() override {
    readers_.resize(job_.worker_count());
    const auto is_long_stream = [this](const InputFile& file) {
      return is_streamed(file, dialect_.encoding) && file.size > job_.options().morsel_size;
    };
    const bool shares_streams =
        2 * static_cast<size_t>(std::ranges::count_if(files_, is_long_stream)) <= job_.worker_count();
    for (auto first = files_.begin(); first != files_.end();) {
      const auto stream = shares_streams ? std::find_if(first, files_.end(), is_long_stream) : files_.end();
      read_files({first, stream});
      if (stream == files_.end()) break;
      read_stream(*stream);
      first = stream + 1;
    }
    readers_.clear();
    files_ = {};
  }

 private:
  // Whole files in one task, or one file in several.
  struct Share {
    uint64_t first_task;
    std::span<const InputFile> files;
    std::unique_ptr<Handover> handover;
  };

  TextContext& reader(Worker& worker) {
    std::unique_ptr<TextContext>& reader = readers_[worker.index];
    if (reader == nullptr) reader = std::make_unique<TextContext>(worker, dialect_, kernels_, pipeline());
    return *reader;
  }

  void read_files(std::span<const InputFile> files) {
    const uint64_t morsel_size = job_.options().morsel_size;
    const size_t most_files = std::clamp<size_t>(files.size() / (4 * job_.worker_count()), 1, kMostFilesPerTask);
    std::vector<Share> shares;
    uint64_t task_count = 0;
    while (!files.empty()) {
      size_t count = 1;
      uint64_t bytes = files.front().size;
      while (count < std::min(files.size(), most_files) && bytes + files[count].size <= morsel_size)
        bytes += files[count++].size;
      const bool is_cut = bytes > morsel_size && !is_streamed(files.front(), dialect_.encoding);
      shares.push_back({task_count, files.first(count), is_cut ? std::make_unique<Handover>() : nullptr});
      task_count += is_cut ? (bytes + morsel_size - 1) / morsel_size : 1;
      files = files.subspan(count);
    }
    job_.run_phase(pipeline(), task_count, [&](Worker& worker, uint64_t task) {
      const Share& share = *std::prev(std::ranges::upper_bound(shares, task, {}, &Share::first_task));
      if (share.handover != nullptr) {
        reader(worker).read_morsel(share.files.front(), nullptr, task - share.first_task, *share.handover);
      } else {
        for (const InputFile& file : share.files) reader(worker).read_whole(file);
      }
    });
  }

  void read_stream(const InputFile& file) {
    const std::unique_ptr<Input> input = open_input(file, dialect_.encoding);
    Handover handover;
    job_.run_phase(pipeline(), Job::kUncounted, [&](Worker& worker, uint64_t task) {
      if (!reader(worker).read_morsel(file, input.get(), task, handover)) job_.stop_claiming();
    });
  }

  Job& job_;
  std::vector<InputFile> files_;
  Dialect dialect_;
  TextKernels kernels_ = usable_text_kernels().front();
  uint64_t size_ = 0;
  std::vector<std::unique_ptr<TextContext>> readers_;
};

}  // namespace

void usql_text_scan(Job* job, const InputFiles* files, const TextOptions* options, const Transcoder* transcoder,
                    Pipeline* pipeline) {
  if (files->enabled == 0) {
    job->add<EmptySource>(*pipeline);
    return;
  }
  job->worker(0).site = files->site;
  Dialect dialect(*options, transcoder);
  // An unknown code page is refused before any data moves.
  dialect.encoding.open();
  if (dialect.has(kSilent)) pipeline->feed(job->rejects());
  job->add<TextScan>(*job, find_input_files(*job, *files), std::move(dialect), *pipeline);
}

}  // namespace usql::rt

// Cuts the files of a scan into tasks.
//
// A large file is a task for each morsel, and small ones share a task. A compressed or transcoded file is a
// stream: where there are enough of them, each is one task; otherwise each gets a phase of its own, in which all
// workers read one Input.
#include "runtime/io/morsel_scan.h"

#include "runtime/job/job.h"

namespace usql::rt {
namespace {

constexpr size_t kMostFilesPerTask = 64;
// A guess, used only to put sources in order and to show progress.
constexpr uint64_t kCompressionRatio = 4;

class MorselScan final : public Source {
 public:
  using MakeReader = std::function<std::unique_ptr<MorselReader>(Worker&)>;

  MorselScan(Job& job, std::vector<InputFile> files, Encoding encoding, Pipeline& pipeline, bool can_cut_for_tasks,
             MakeReader make_reader)
      : Source(pipeline),
        job_(job),
        files_(std::move(files)),
        encoding_(encoding),
        can_cut_for_tasks_(can_cut_for_tasks),
        make_reader_(std::move(make_reader)) {
    for (const InputFile& file : files_) size_ += file.size * (is_streamed(file, {}) ? kCompressionRatio : 1);
  }

  uint64_t size() const override { return size_; }

  bool divides() const override { return true; }

  void run() override {
    readers_.resize(job_.worker_count());
    job_.share().count == 1 ? read_all(files_) : read_share();
    readers_.clear();
    files_ = {};
  }

 private:
  // The files and morsels that start in this task's share of the bytes. A file counts one more, as it may be empty.
  void read_share() {
    uint64_t total = 0;
    for (const InputFile& file : files_) total += file.size + 1;
    const auto [low, high] = job_.share().of(total);
    uint64_t position = 0;
    std::span<const InputFile> whole;
    for (const InputFile& file : files_) {
      const bool is_cut = can_cut_for_tasks_ && !is_streamed(file, encoding_);
      const uint64_t step = is_cut ? job_.options().morsel_size : file.size + 1;
      const uint64_t count = std::max<uint64_t>((file.size + step - 1) / step, 1);
      const auto units_before = [&](uint64_t at) {
        return std::min((at - std::min(at, position) + step - 1) / step, count);
      };
      const uint64_t first = units_before(low);
      const uint64_t end = units_before(high);
      position += file.size + 1;
      if (end - first == count) {
        whole = {whole.empty() ? &file : whole.data(), whole.size() + 1};
      } else if (first != end) {
        read_all(std::exchange(whole, {}));
        read_part(file, first, end);
      }
    }
    read_all(whole);
  }

  void read_part(const InputFile& file, uint64_t first, uint64_t end) {
    const auto number = static_cast<uint64_t>(&file - files_.data());
    Handover handover;
    handover.turn.start_at(static_cast<uint32_t>(first));
    if (first != 0) {
      Seam& start = job_.role()->seam(number, first, true);
      static_cast<Seam&>(handover) = start;
      if (!start.is_known) handover.guess = &start;
    }
    job_.run_phase(pipeline(), end - first, [&](Worker& worker, uint64_t task) {
      reader(worker).read_morsel(file, nullptr, first + task, handover);
    });
    handover.is_known = true;
    job_.role()->seam(number, end, false) = static_cast<const Seam&>(handover);
  }

  void read_all(std::span<const InputFile> files) {
    const auto is_long_stream = [this](const InputFile& file) {
      return file.size > job_.options().morsel_size && is_streamed(file, encoding_);
    };
    const bool shares_streams =
        2 * static_cast<size_t>(std::ranges::count_if(files, is_long_stream)) <= job_.worker_count();
    for (auto first = files.begin(); first != files.end();) {
      const auto stream = shares_streams ? std::find_if(first, files.end(), is_long_stream) : files.end();
      read_files({first, stream});
      if (stream == files.end()) break;
      read_stream(*stream);
      first = stream + 1;
    }
  }

  // Whole files in one task, or one file in several.
  struct Share {
    uint64_t first_task;
    std::span<const InputFile> files;
    std::unique_ptr<Handover> handover;
  };

  MorselReader& reader(Worker& worker) {
    std::unique_ptr<MorselReader>& reader = readers_[worker.index];
    if (reader == nullptr) reader = make_reader_(worker);
    return *reader;
  }

  void read_files(std::span<const InputFile> files) {
    const uint64_t morsel_size = job_.options().morsel_size;
    const size_t most_files = std::clamp<size_t>(files.size() / (4 * job_.worker_count()), 1, kMostFilesPerTask);
    std::vector<Share> shares;
    uint64_t task_count = 0;
    uint64_t all_bytes = 0;
    while (!files.empty()) {
      size_t count = 1;
      uint64_t bytes = files.front().size;
      while (count < std::min(files.size(), most_files) && bytes + files[count].size <= morsel_size)
        bytes += files[count++].size;
      const bool is_cut = bytes > morsel_size && !is_streamed(files.front(), encoding_);
      shares.push_back({task_count, files.first(count), is_cut ? std::make_unique<Handover>() : nullptr});
      task_count += is_cut ? (bytes + morsel_size - 1) / morsel_size : 1;
      all_bytes += bytes;
      files = files.subspan(count);
    }
    job_.progress().expect(all_bytes, task_count);
    job_.run_phase(pipeline(), task_count, [&](Worker& worker, uint64_t task) {
      const Share& share = *std::prev(std::ranges::upper_bound(shares, task, {}, &Share::first_task));
      if (share.handover != nullptr) {
        reader(worker).read_morsel(share.files.front(), nullptr, task - share.first_task, *share.handover);
      } else {
        for (const InputFile& file : share.files) read_whole(worker, file);
      }
    });
  }

  void read_stream(const InputFile& file) {
    const std::unique_ptr<Input> input = open_input(file, encoding_);
    Handover handover;
    job_.progress().expect(file.size, file.size * kCompressionRatio / job_.options().morsel_size);
    job_.run_phase(pipeline(), Job::kUncounted, [&](Worker& worker, uint64_t task) {
      if (!reader(worker).read_morsel(file, input.get(), task, handover)) job_.stop_claiming();
    });
  }

  void read_whole(Worker& worker, const InputFile& file) {
    Handover handover;
    for (uint64_t number = 0; reader(worker).read_morsel(file, nullptr, number, handover); ++number)
      job_.check_cancelled(worker);
  }

  Job& job_;
  std::vector<InputFile> files_;
  Encoding encoding_;
  bool can_cut_for_tasks_;
  MakeReader make_reader_;
  uint64_t size_ = 0;
  std::vector<std::unique_ptr<MorselReader>> readers_;
};

}  // namespace

void add_morsel_scan(Job& job, std::vector<InputFile> files, Encoding encoding, Pipeline& pipeline,
                     bool can_cut_for_tasks, MorselScan::MakeReader make_reader) {
  job.add<MorselScan>(job, std::move(files), encoding, pipeline, can_cut_for_tasks, std::move(make_reader));
}

}  // namespace usql::rt

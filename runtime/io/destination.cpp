// One file, written as pieces arrive.
#include "runtime/io/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/io/growing_file.h"
#include "runtime/io/named_files.h"
#include "runtime/io/output_path.h"
#include "runtime/io/staged_file.h"
#include "runtime/job/huge_pages.h"

namespace usql::rt {
namespace {

// The disk starts on the file after each such stretch, so that little is left for the commit to wait for.
constexpr uint64_t kWritebackStep = uint64_t{16} << 20;

class SingleFile final : public Destination {
 public:
  SingleFile(Job& job, StagedFile staged, Encoding encoding, std::string header)
      : staged_(std::move(staged)), encoding_(encoding), encoders_(job.worker_count() + 1) {
    std::string scratch;
    // Even an empty compressed file needs a member.
    header_ = encoders_.back().emplace(encoding).encode(header, staged_.target, scratch);
    is_encoded_ = !encoding.is_utf8() || compression_of(staged_.target) != Compression::kNone;
    if (staged_.upload != nullptr) staged_.upload->write(header_);
  }

  void prepare(Worker& worker, Piece& piece) override {
    if (is_encoded_ && !piece.comes_encoded) {
      std::optional<Encoder>& encoder = encoders_[worker.index];
      if (!encoder) encoder.emplace(encoding_);
      encoder->encode(piece.view(), staged_.target, piece.encoded);
    }
    const uint64_t expected = expected_ += is_encoded_ ? piece.encoded.size() : piece.size;
    if (expected > kHugePage && is_open_) file_.expect_size(expected + kHugePage);
  }

  void write(Piece& piece) override {
    if (is_encoded_ && piece.encoded.empty()) encoders_.back()->encode(piece.view(), staged_.target, piece.encoded);
    const std::string_view bytes = is_encoded_ ? piece.encoded : piece.view();
    if (staged_.upload != nullptr) return staged_.upload->write(bytes);
    open().append(bytes);
    if (file_.is_in_memory() || file_.size() - sent_ < kWritebackStep) return;
    sent_ = file_.size();
    sync_file_range(file_.file().descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  void finish() override {
    if (staged_.upload == nullptr) open().trim();
    file_ = {};
    encoders_.clear();
  }

 private:
  GrowingFile& open() {
    if (is_open_) return file_;
    file_ = GrowingFile(staged_.open(access(staged_.path.c_str(), R_OK) == 0 ? O_RDWR : O_WRONLY));
    file_.append(header_);
    is_open_ = true;
    return file_;
  }

  StagedFile staged_;
  Encoding encoding_;
  std::vector<std::optional<Encoder>> encoders_;  // Each worker's, and one for what comes unprepared.
  std::string header_;
  bool is_encoded_ = false;
  GrowingFile file_;
  std::atomic<bool> is_open_ = false;
  std::atomic<uint64_t> expected_ = 0;
  uint64_t sent_ = 0;
};

class Nowhere final : public Destination {
  void write(Piece&) override {}
  void finish() override {}
};

}  // namespace

std::unique_ptr<Destination> open_single_file(Job& job, const std::string& path, Encoding encoding,
                                              std::string header) {
  return std::make_unique<SingleFile>(job, StagedFile::make(job, {}, path), encoding, std::move(header));
}

std::unique_ptr<Destination> open_unstaged_file(Job& job, const std::string& path, std::string header) {
  File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  return std::make_unique<SingleFile>(job, StagedFile{path, path}, Encoding{}, std::move(header));
}

std::unique_ptr<Destination> open_destination(Job& job, const OutputFiles& files, Encoding encoding,
                                              std::string header) {
  if (files.enabled == 0) return std::make_unique<Nowhere>();
  Location location = job.paths().locate(files.path);
  if (location.steps.empty() || files.path.view().ends_with('/') || files.path.view().ends_with('\\')) {
    fail("the output path '", files.path.view(), "' names a folder, not a file");
  }
  if (files.column_count != 0) {
    return open_named_files(job, std::move(location), std::span(files.columns, files.column_count), encoding,
                            std::move(header));
  }
  const std::string path = OutputPath(location, {}).build(nullptr);
  return std::make_unique<SingleFile>(job, StagedFile::make(job, location, path), encoding, std::move(header));
}

}  // namespace usql::rt

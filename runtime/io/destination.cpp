// One file, written as pieces arrive; or many, which collect rows in memory and are open only while they are written,
// so that there may be more of them than file descriptors.
#include "runtime/io/destination.h"

#include <fcntl.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>
#include <unordered_map>

#include "runtime/io/compression.h"
#include "runtime/io/output_path.h"
#include "runtime/io/store.h"
#include "runtime/job/job.h"

namespace usql::rt {

// A hidden file or an upload.
struct Staged {
  std::string path;
  Upload* upload = nullptr;
};

struct NamedFile {
  std::string target;
  Staged staged;
  std::string pending;
  size_t number = 0;
  bool is_waiting = false;
};

namespace {

// The disk starts on the file after each such stretch, so that little is left for the commit to wait for.
constexpr uint64_t kWritebackStep = uint64_t{16} << 20;
constexpr size_t kLargestPending = size_t{60} << 10;
constexpr uint64_t kLargestPendingTotal = uint64_t{64} << 20;

// Transcodes, then compresses.
class Encoder {
 public:
  explicit Encoder(Encoding encoding) : converter_(encoding.open()) {}

  // The result is `text` itself or lies in `out`.
  std::string_view encode(std::string_view text, const std::string& target, std::string& out) {
    const Compression compression = compression_of(target);
    if (converter_ != nullptr) {
      std::string& converted = compression == Compression::kNone ? out : scratch_;
      converted.clear();
      try {
        converter_->encode(text, converted);
      } catch (const std::runtime_error& error) {
        throw JobError(concat(printable(target), ": error: ", error.what()));
      }
      text = converted;
    }
    if (compression == Compression::kNone) return text;
    if (std::exchange(compression_, compression) != compression) compressor_ = make_compressor(compression);
    compressor_->compress(text, out);
    return out;
  }

 private:
  std::unique_ptr<Converter> converter_;
  Compression compression_ = Compression::kNone;
  std::unique_ptr<Compressor> compressor_;
  std::string scratch_;
};

void refuse_profile_path(const Job& job, const std::string& target) {
  const auto resolved = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  for (const std::string& profile : job.options().profiles) {
    if (!resolved(target).empty() && resolved(profile) == resolved(target))
      fail("both an output and --profile are written to '", target, "'");
  }
}

Staged stage(Job& job, const Location& location, const std::string& target) {
  // A task of a cluster leaves its pieces to the committer.
  if (job.has_role(Role::Kind::kTask)) return {};
  if (location.store == nullptr) {
    refuse_profile_path(job, target);
    return {job.commit().stage(target)};
  }
  return {"", &job.commit().stage(*location.store, target.substr(location.base.size() + 1), target, job.options())};
}

File open_staged(const std::string& staged, const std::string& target) {
  File file = File::try_open(staged, O_WRONLY | O_APPEND);
  if (!file.is_open()) fail_on_file(target, "write");
  file.show_as(target);
  return file;
}

class SingleFile final : public Destination {
 public:
  SingleFile(Job& job, Staged staged, const std::string& target, Encoding encoding, std::string header)
      : target_(target), staged_(std::move(staged)), encoding_(encoding), encoders_(job.worker_count()) {
    std::string scratch;
    // Even an empty compressed file needs a member.
    header_ = encoders_.front().emplace(encoding).encode(header, target_, scratch);
    is_encoded_ = !encoding.is_utf8() || compression_of(target_) != Compression::kNone;
    if (staged_.upload != nullptr) staged_.upload->write(header_);
  }

  void prepare(Worker& worker, Piece& piece) override {
    if (!is_encoded_ || piece.comes_encoded) return;
    std::optional<Encoder>& encoder = encoders_[worker.index];
    if (!encoder) encoder.emplace(encoding_);
    encoder->encode(piece.view(), target_, piece.encoded);
  }

  void write(const Piece& piece) override {
    const std::string_view bytes = is_encoded_ ? piece.encoded : piece.view();
    if (staged_.upload != nullptr) return staged_.upload->write(bytes);
    open().write(bytes);
    unsent_ += bytes.size();
    if (unsent_ < kWritebackStep) return;
    unsent_ = 0;
    if (!file_.is_volatile()) sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }

  void finish() override {
    if (staged_.upload == nullptr) open();
    file_ = {};
    encoders_.clear();
  }

 private:
  const File& open() {
    if (file_.is_open()) return file_;
    file_ = open_staged(staged_.path, target_);
    file_.write(header_);
    return file_;
  }

  std::string target_;
  Staged staged_;
  Encoding encoding_;
  std::vector<std::optional<Encoder>> encoders_;
  std::string header_;
  bool is_encoded_ = false;
  File file_;
  uint64_t unsent_ = 0;
};

class NamedFiles final : public Destination {
 public:
  NamedFiles(Job& job, Location location, std::span<const Column> columns, Encoding encoding, std::string header)
      : job_(job),
        location_(std::move(location)),
        path_(location_, columns),
        encoder_(encoding),
        header_(std::move(header)),
        pending_limit_(std::min(kLargestPendingTotal, job.options().memory / 16)),
        lanes_(job.worker_count()) {}

  NamedFile* route(Worker& worker, const Slot* values) override {
    Lane& lane = lanes_[worker.index];
    path_.key_of(values, lane.key);
    if (const auto known = lane.known.find(lane.key); known != lane.known.end()) return known->second;
    NamedFile* file = file_at(path_.build(values));
    return lane.known[lane.key] = file;
  }

  NamedFile* file_at(const std::string& target) override {
    const std::lock_guard lock(mutex_);
    NamedFile& file = files_[target];
    if (file.target.empty()) file = {target, stage(job_, location_, target), header_, files_.size() - 1};
    return &file;
  }

  // Brings each file's rows together, by a counting sort, so that little is left to do in turn.
  void prepare(Worker& worker, Piece& piece) override {
    constexpr size_t kFewSegments = 64;
    if (piece.segments.size() <= kFewSegments) return;
    Lane& lane = lanes_[worker.index];
    std::vector<Piece::Segment> gathered;
    for (size_t index = 0; index < piece.segments.size(); ++index) {
      NamedFile* file = piece.segments[index].file;
      if (file->number >= lane.places.size()) lane.places.resize(file->number + 1);
      if (lane.places[file->number] == 0 && !piece.segment(index).empty()) gathered.push_back({0, file});
      lane.places[file->number] += piece.segment(index).size();
    }
    for (size_t begin = 0; Piece::Segment & segment : gathered)
      begin += std::exchange(lane.places[segment.file->number], segment.begin = begin);
    char* out = lane.bytes.reserve(piece.size);
    for (size_t index = 0; index < piece.segments.size(); ++index) {
      size_t& place = lane.places[piece.segments[index].file->number];
      place += piece.segment(index).copy(out + place, piece.size);
    }
    for (const Piece::Segment& segment : gathered) lane.places[segment.file->number] = 0;
    std::memcpy(piece.bytes.data(), out, piece.size);
    piece.segments.assign(gathered.begin(), gathered.end());
  }

  void write(const Piece& piece) override {
    for (size_t index = 0; index < piece.segments.size(); ++index) {
      NamedFile* file = piece.segments[index].file;
      const size_t capacity = file->pending.capacity();
      file->pending += piece.segment(index);
      pending_total_ += file->pending.capacity() - capacity;
      if (!std::exchange(file->is_waiting, true)) waiting_.push_back(file);
      if (file->pending.size() >= kLargestPending) flush(*file);
    }
    if (pending_total_ > pending_limit_) finish();
  }

  void finish() override {
    for (NamedFile* file : std::exchange(waiting_, {})) {
      flush(*file);
      std::string().swap(file->pending);
      file->is_waiting = false;
    }
    pending_total_ = 0;
  }

 private:
  struct alignas(64) Lane {
    OutputPath::Key key;
    Buffer<> bytes;
    std::vector<size_t> places;  // By a file's number; all zero between pieces.
    boost::unordered_flat_map<OutputPath::Key, NamedFile*> known;
  };

  void flush(NamedFile& file) {
    if (file.pending.empty()) return;
    const std::string_view bytes = encoder_.encode(file.pending, file.target, scratch_);
    if (file.staged.upload != nullptr) {
      file.staged.upload->write(bytes);
    } else {
      open_staged(file.staged.path, file.target).write(bytes);
    }
    file.pending.clear();
  }

  Job& job_;
  Location location_;
  OutputPath path_;
  Encoder encoder_;
  std::string header_;
  std::string scratch_;
  uint64_t pending_limit_;
  uint64_t pending_total_ = 0;  // The room that the waiting files hold.
  std::vector<NamedFile*> waiting_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::unordered_map<std::string, NamedFile> files_;
};

class Nowhere final : public Destination {
  void write(const Piece&) override {}
  void finish() override {}
};

}  // namespace

std::unique_ptr<Destination> open_single_file(Job& job, const std::string& path, Encoding encoding,
                                              std::string header) {
  return std::make_unique<SingleFile>(job, stage(job, {}, path), path, encoding, std::move(header));
}

std::unique_ptr<Destination> open_unstaged_file(Job& job, const std::string& path, std::string header) {
  File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  return std::make_unique<SingleFile>(job, Staged{path}, path, Encoding{}, std::move(header));
}

const std::string& target_of(const NamedFile& file) { return file.target; }

std::unique_ptr<Destination> open_destination(Job& job, const OutputFiles& files, Encoding encoding,
                                              std::string header) {
  if (files.enabled == 0) return std::make_unique<Nowhere>();
  Location location = job.paths().locate(files.path);
  if (location.steps.empty() || files.path.view().ends_with('/') || files.path.view().ends_with('\\')) {
    fail("the output path '", files.path.view(), "' names a folder, not a file");
  }
  if (files.column_count != 0) {
    return std::make_unique<NamedFiles>(job, std::move(location), std::span(files.columns, files.column_count),
                                        encoding, std::move(header));
  }
  const std::string path = OutputPath(location, {}).build(nullptr);
  return std::make_unique<SingleFile>(job, stage(job, location, path), path, encoding, std::move(header));
}

}  // namespace usql::rt

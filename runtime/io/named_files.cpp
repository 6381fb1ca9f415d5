// The files of an output that the data names. Each is open only while it is written, so there may be more of them than
// file descriptors.
//
// Pieces are kept as they are until each file has enough to be worth opening; in their turn, only their segments are
// noted. All workers then encode and write those, a batch at a time, and each file takes its batches in order.
#include "runtime/io/named_files.h"

#include <fcntl.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <unordered_map>

#include "runtime/io/output_path.h"
#include "runtime/io/staged_file.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

struct NamedFile {
  StagedFile staged;
  size_t number = 0;
  // All workers read the number, while one changes these.
  alignas(64) std::vector<std::string_view> segments;
  uint32_t batch_count = 0;
  Turn turn;
};

namespace {

constexpr uint64_t kKeptPerFile = uint64_t{48} << 10;
constexpr uint64_t kMostKept = uint64_t{64} << 20;
constexpr uint64_t kLargestBatch = uint64_t{512} << 10;

class NamedFiles final : public Destination {
 public:
  NamedFiles(Job& job, Location location, std::span<const Column> columns, Encoding encoding, std::string header)
      : job_(job),
        location_(std::move(location)),
        path_(location_, columns),
        encoding_(encoding),
        header_(std::move(header)),
        most_kept_(std::min(kMostKept, job.options().memory / 32)),
        lanes_(job.worker_count()) {}

  NamedFile* route(Worker& worker, const Slot* values) override {
    Lane& lane = lanes_[worker.index];
    const OutputPath::Key key = path_.key_of(values, lane.key);
    if (const auto known = lane.known.find(key); known != lane.known.end()) return known->second;
    NamedFile* file = file_at(path_.build(values));
    return lane.known[{lane.keys.emplace_back(key.words.begin(), key.words.end()), key.hash}] = file;
  }

  NamedFile* file_at(const std::string& target) override {
    const std::lock_guard lock(files_mutex_);
    NamedFile& file = files_[target];
    if (file.staged.target.empty()) {
      file.staged = StagedFile::make(job_, location_, target);
      file.number = files_.size() - 1;
    }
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
    std::swap(piece.bytes, lane.bytes);
    piece.segments.assign(gathered.begin(), gathered.end());
  }

  void write(Piece& piece) override {
    const bool is_worth_keeping = piece.size >= std::max(kKeptPerFile, piece.bytes.capacity() / 4);
    const char* bytes = is_worth_keeping ? piece.bytes.data() : copy(kept_->small_pieces, piece.view()).data;
    for (size_t index = 0; index < piece.segments.size(); ++index) {
      const auto [begin, file] = piece.segments[index];
      if (file->segments.empty()) waiting_.push_back(file);
      file->segments.emplace_back(bytes + begin, piece.segment(index).size());
    }
    kept_->text_size += piece.size;
    kept_->room +=
        (is_worth_keeping ? piece.bytes.capacity() : piece.size) + piece.segments.size() * sizeof(std::string_view);
    if (is_worth_keeping) kept_->pieces.push_back(std::exchange(piece.bytes, take_spare()));
    if (kept_->text_size > std::max(kLargestBatch, waiting_.size() * kKeptPerFile) || kept_->room > most_kept_)
      make_batches();
  }

  void catch_up(Worker& worker) override {
    for (std::unique_lock lock(batches_mutex_); !batches_.empty();) {
      const Batch batch = std::move(batches_.front());
      batches_.pop_front();
      lock.unlock();
      write_batch(lanes_[worker.index], batch);
      lock.lock();
      if (batch.kept.use_count() == 1) std::ranges::move(batch.kept->pieces, std::back_inserter(spare_));
    }
  }

  void finish() override {
    make_batches();
    job_.run_tasks(batches_.size(), [this](Worker& worker, uint64_t) { catch_up(worker); });
    spare_.clear();
    lanes_.clear();
  }

 private:
  struct alignas(64) Lane {
    Buffer<uint64_t> key;
    std::deque<std::vector<uint64_t>> keys;  // Of `known`.
    boost::unordered_flat_map<OutputPath::Key, NamedFile*> known;
    Buffer<> bytes;
    std::vector<size_t> places;  // By a file's number; all zero between pieces.
    std::optional<Encoder> encoder;
    std::string text;
    std::string encoded;
  };

  // What the segments point into.
  struct Kept {
    std::vector<Buffer<>> pieces;
    Arena small_pieces;
    uint64_t text_size = 0;
    uint64_t room = 0;
  };

  struct Batch {
    NamedFile* file;
    uint32_t number;
    std::vector<std::string_view> segments;
    std::shared_ptr<Kept> kept;
  };

  Buffer<> take_spare() {
    const std::lock_guard lock(batches_mutex_);
    if (spare_.empty()) return {};
    Buffer<> spare = std::move(spare_.back());
    spare_.pop_back();
    return spare;
  }

  void make_batches() {
    const std::lock_guard lock(batches_mutex_);
    const std::shared_ptr<Kept> kept = std::exchange(kept_, std::make_shared<Kept>());
    for (NamedFile* file : std::exchange(waiting_, {})) {
      uint64_t size = kLargestBatch;
      for (const std::string_view segment : std::exchange(file->segments, {})) {
        if (size >= kLargestBatch) {
          batches_.push_back({file, file->batch_count++, {}, kept});
          size = 0;
        }
        batches_.back().segments.push_back(segment);
        size += segment.size();
      }
    }
  }

  // A file's earlier batches were taken before this one, so their turn comes whatever this worker does.
  void write_batch(Lane& lane, const Batch& batch) const {
    const StagedFile& staged = batch.file->staged;
    // Passes the turn on, also after a failure.
    const auto pass = [&](Turn* turn) {
      turn->wait(batch.number);
      turn->pass();
    };
    const std::unique_ptr<Turn, decltype(pass)> turn(&batch.file->turn, pass);
    lane.text = batch.number == 0 ? std::string_view(header_) : "";
    for (const std::string_view segment : batch.segments) lane.text += segment;
    if (!lane.encoder) lane.encoder.emplace(encoding_);
    const std::string_view bytes = lane.encoder->encode(lane.text, staged.target, lane.encoded);
    turn->wait(batch.number);
    staged.upload != nullptr ? staged.upload->write(bytes) : staged.open(O_WRONLY | O_APPEND).write(bytes);
  }

  Job& job_;
  Location location_;
  OutputPath path_;
  Encoding encoding_;
  std::string header_;
  uint64_t most_kept_;
  std::vector<Lane> lanes_;
  std::mutex files_mutex_;
  std::unordered_map<std::string, NamedFile> files_;

  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  std::vector<NamedFile*> waiting_;

  std::mutex batches_mutex_;
  std::deque<Batch> batches_;
  std::vector<Buffer<>> spare_;
};

}  // namespace

const std::string& target_of(const NamedFile& file) { return file.staged.target; }

std::unique_ptr<Destination> open_named_files(Job& job, Location location, std::span<const Column> columns,
                                              Encoding encoding, std::string header) {
  return std::make_unique<NamedFiles>(job, std::move(location), columns, encoding, std::move(header));
}

}  // namespace usql::rt

// The files of an output that the data names. Each is open only while it is written, so there may be more of them than
// file descriptors.
//
// Pieces are kept as they are until each file has enough to be worth opening; in their turn, only their segments are
// noted. All workers then encode and write those, a batch at a time, and each file takes its batches in order.
#include "runtime/io/named_files.h"

#include <fcntl.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "runtime/io/morsel_scan.h"
#include "runtime/io/output_path.h"
#include "runtime/io/staged_file.h"
#include "stdlib/text/bytes.h"

namespace usql::rt {

struct NamedFile {
  NamedFile(size_t its_number, StagedFile file) : number(its_number), staged(std::move(file)) {}

  size_t number;
  StagedFile staged;
  // All workers read the number, while one changes these, which are in other lines of the cache.
  std::vector<std::string_view> segments;
  uint32_t batch_count = 0;
  Handover handover;
};

namespace {

constexpr uint64_t kKeptPerFile = uint64_t{48} << 10;
constexpr uint64_t kMostKept = uint64_t{64} << 20;
constexpr uint64_t kSmallestBatch = uint64_t{32} << 10;
constexpr uint64_t kLargestBatch = uint64_t{512} << 10;

class NamedFiles final : public Destination {
 public:
  NamedFiles(Job& job, Location location, std::span<const Column> columns, Encoding encoding, std::string header)
      : job_(job),
        location_(std::move(location)),
        path_(location_, columns),
        encoding_(encoding),
        header_(std::move(header)),
        most_kept_(std::min(kMostKept, job.memory().output_limit())),
        batch_size_(std::clamp(job.memory().own_output_limit(), kSmallestBatch, kLargestBatch)),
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
    if (const auto known = by_target_.find(target); known != by_target_.end()) return known->second;
    StagedFile staged = StagedFile::make(job_, location_, target);
    NamedFile& file = files_.emplace_back(files_.size(), std::move(staged));
    return by_target_[file.staged.target] = &file;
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
    for (size_t begin = 0; Piece::Segment& segment : gathered)
      begin += std::exchange(lane.places[segment.file->number], segment.begin = begin);
    // The piece gets this buffer and may fill it, so growing it by a step each time would never end.
    if (lane.bytes.capacity() < piece.size) (lane.bytes = {}).reserve(piece.bytes.capacity());
    char* out = lane.bytes.data();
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
    if (kept_->text_size > std::max(batch_size_, waiting_.size() * kKeptPerFile) || kept_->room > most_kept_)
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
    by_target_.clear();
    files_.clear();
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
      uint64_t size = batch_size_;
      for (const std::string_view segment : std::exchange(file->segments, {})) {
        if (size >= batch_size_) {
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
    HandoverGuard turn(batch.file->handover, batch.number);
    lane.text = batch.number == 0 ? std::string_view(header_) : "";
    for (const std::string_view segment : batch.segments) lane.text += segment;
    if (!lane.encoder) lane.encoder.emplace(encoding_);
    const std::string_view bytes = lane.encoder->encode(lane.text, staged.target, lane.encoded);
    turn.wait();
    staged.upload != nullptr ? staged.upload->write(bytes) : staged.open(O_WRONLY | O_APPEND).write(bytes);
    turn.pass();
  }

  Job& job_;
  Location location_;
  OutputPath path_;
  Encoding encoding_;
  std::string header_;
  uint64_t most_kept_;
  uint64_t batch_size_;  // A worker holds a batch twice, as text and encoded.
  std::vector<Lane> lanes_;
  std::mutex files_mutex_;
  std::deque<NamedFile> files_;
  boost::unordered_flat_map<std::string_view, NamedFile*> by_target_;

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

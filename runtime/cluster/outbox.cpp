#include "runtime/cluster/outbox.h"

#include <fcntl.h>

#include <array>
#include <bit>
#include <unordered_map>

#include "runtime/cluster/folder.h"
#include "runtime/io/named_files.h"
#include "runtime/operators/range_sort.h"

namespace usql::rt::cluster {
namespace {

using Route = Crossing::Route;

// A worker's parcels start at this size, so that a small job takes little memory, and grow with what it has sent.
constexpr uint64_t kFirstParcel = kUsualParcel / 16;
constexpr uint64_t kSentPerWaitingByte = 16;
// Ranges are cut anew once one gets so many times its share.
constexpr uint64_t kMostUneven = 4;

int bits_for_each_task(Job& job, Route route) {
  const int task_bits = route == Route::kByHash ? static_cast<int>(std::bit_width(job.options().tasks - 1U)) : 0;
  return route == Route::kToOne ? 0 : std::max(job.memory().partition_bits() - task_bits, 0);
}

// Partitions use the top bits of a hash and tables the low ones, so a task must get all values of either.
Partitioner by_task(uint64_t tasks, int bits) {
  return partition_by(tasks << bits, [=](const Record* record) {
    return (uint64_t{record->hash * 0x9E3779B1U} * tasks >> 32) << bits | uint64_t{record->hash} >> (32 - bits);
  });
}

void find_bounds(std::span<const Block> blocks, Parcel& parcel) {
  const auto* low = reinterpret_cast<const Record*>(blocks.front().data());
  const Record* high = low;
  for (const Block block : blocks) {
    for_each_record(block, [&](const Record* record) {
      if (key_less(record, low)) low = record;
      if (key_less(high, record)) high = record;
    });
  }
  parcel.low = whole_key(low);
  parcel.end = concat(whole_key(high), '\0');
}

}  // namespace

// A worker's first rows wait by task alone. There may be no more; or else they show where to cut the ranges of a sort.
class Outbox::RecordOutlet final : public Outlet {
 public:
  RecordOutlet(Outbox& outbox, uint32_t sink, Parcel::Kind kind, Route route)
      : outbox_(outbox),
        job_(outbox.job_),
        label_{.sink = sink, .kind = kind},
        is_ranged_(route == Route::kByRange),
        tasks_(route == Route::kByHash ? job_.options().tasks : 1),
        bits_(bits_for_each_task(job_, route)),
        by_task_(by_task(tasks_, 0)),
        first_(job_, tasks_),
        later_(job_, tasks_ << bits_),
        lanes_(job_.worker_count()) {}

  void add(Worker& worker, Block block) override {
    Lane& lane = lanes_[worker.index];
    lane.partitioner ? lane.partitioner->scatter(later_, worker, block) : by_task_.scatter(first_, worker, block);
    const uint64_t parcels = lane.partitioner || is_ranged_ ? later_.size() : first_.size();
    const uint64_t room = std::clamp(lane.sent / kSentPerWaitingByte, parcels * kFirstParcel, parcels * kUsualParcel);
    if ((lane.waiting += block.size()) >= std::min(room, job_.memory().sink_limit())) flush(worker);
  }

  void flush(Worker& worker) {
    Lane& lane = lanes_[worker.index];
    const uint64_t waiting = std::exchange(lane.waiting, 0);
    if (waiting == 0) return;
    lane.sent += waiting;
    if (!lane.partitioner && !is_ranged_) {
      send(worker, first_, 0, UINT64_MAX);
      lane.partitioner = by_task(tasks_, bits_);
      return;
    }
    if (!lane.partitioner) {
      RecordList rows = first_.take_own(worker, 0);
      lane.splitters = splitters_for(rows, lane.sent == waiting);
      lane.partitioner = by_range(lane.splitters);
      Buffer<> scratch;
      rows.drain(worker, scratch, [&](Block block) { lane.partitioner->scatter(later_, worker, block); });
    }
    const bool is_even = send(worker, later_, bits_, kMostUneven * waiting / later_.size());
    if (is_ranged_ && !is_even) lane.partitioner.reset();
  }

 private:
  struct alignas(64) Lane {
    uint64_t waiting = 0;
    uint64_t sent = 0;
    std::optional<Partitioner> partitioner;
    std::vector<std::string> splitters;
  };

  // All senders start from the first one's ranges, so that their parcels line up.
  std::vector<std::string> splitters_for(const RecordList& rows, bool are_first) const {
    const int bits = std::min(bits_, static_cast<int>(std::bit_width(rows.bytes() / kFirstParcel)));
    const auto choose = [&] { return choose_splitters(rows, bits, job_.memory()); };
    if (!are_first || bits != bits_) return choose();
    const std::string path = job_.role()->kept_path(concat("ranges-", label_.sink));
    std::vector<std::string> agreed;
    if (!JobFolder::exists(path)) publish_file(path, Wire::encode(agreed = choose()), false);
    Wire::decode(File::open(path, O_RDONLY).read_all(), agreed);
    return agreed.size() < later_.size() ? agreed : choose();
  }

  // Returns whether no partition had more than `usual_bytes`.
  bool send(Worker& worker, Partitions& partitions, int bits, uint64_t usual_bytes) {
    const std::vector<std::string>& splitters = lanes_[worker.index].splitters;
    std::vector<Parcel> parcels;
    std::vector<Block> blocks;
    std::deque<LoadedRecords> loaded;
    bool is_even = true;
    for (size_t partition = 0; partition < partitions.size(); ++partition) {
      RecordList list = partitions.take_own(worker, partition);
      const bool is_usual = list.bytes() <= usual_bytes;
      is_even &= is_usual;
      for (RecordList& piece : list.cut(4 * kUsualParcel)) {
        Parcel& parcel = parcels.emplace_back(label_);
        parcel.address = static_cast<uint32_t>(partition >> bits);
        parcel.hash_bits = static_cast<uint8_t>(bits);
        parcel.hash_start = static_cast<uint8_t>(partition & ((size_t{1} << bits) - 1));
        parcel.size = piece.bytes();
        parcel.count = static_cast<uint32_t>(piece.count());
        loaded.emplace_back().load(std::move(piece));
        if (is_usual && partition != 0 && partition < splitters.size()) {
          parcel.low = splitters[partition - 1];
          parcel.end = splitters[partition];
        } else if (is_ranged_) {
          find_bounds(loaded.back().blocks(), parcel);
        }
        blocks.append_range(loaded.back().blocks());
      }
    }
    outbox_.write(parcels, blocks);
    for (LoadedRecords& records : loaded) records.release(worker);
    return is_even;
  }

  Outbox& outbox_;
  Job& job_;
  Parcel label_;
  bool is_ranged_;
  uint64_t tasks_;
  int bits_;
  Partitioner by_task_;
  Partitions first_;
  Partitions later_;
  std::vector<Lane> lanes_;
};

class Outbox::PieceOutlet final : public Destination {
 public:
  PieceOutlet(Outbox& outbox, uint32_t sink, Destination& meant) : outbox_(outbox), sink_(sink), meant_(meant) {}

  void prepare(Worker& worker, Piece& piece) override { meant_.prepare(worker, piece); }

  void write(Piece& piece) override {
    std::vector<SegmentRoute> routes;
    std::vector<std::string> new_targets;
    for (const auto& [begin, file] : piece.segments) {
      const auto [known, is_new] = numbers_.try_emplace(file, numbers_.size());
      if (is_new) new_targets.push_back(target_of(*file));
      routes.push_back({begin, known->second});
    }

    const Parcel::Kind kind = piece.encoded.empty() ? Parcel::Kind::kPiece : Parcel::Kind::kEncodedPiece;
    const std::string_view text = piece.encoded.empty() ? piece.view() : piece.encoded;
    const std::string trailer = Wire::encode(routes);
    Parcel parcel{.sink = sink_,
                  .kind = kind,
                  .address = outbox_.step_,
                  .size = text.size() + trailer.size(),
                  .routes_size = trailer.size(),
                  .new_targets = std::move(new_targets)};
    outbox_.write({&parcel, 1}, std::array<std::string_view, 2>{text, trailer});
  }

  void finish() override {}

 private:
  Outbox& outbox_;
  uint32_t sink_;
  Destination& meant_;
  std::unordered_map<const NamedFile*, uint64_t> numbers_;
};

Outbox::Outbox(Job& job, std::string path) : job_(job), file_(File::open(path, O_RDWR | O_CREAT | O_EXCL)) {}
Outbox::~Outbox() = default;

void Outbox::collect(uint32_t number, RecordSink& sink) {
  for (const Parcel::Kind kind : {Parcel::Kind::kRows, Parcel::Kind::kStates})
    records_.push_back(std::make_unique<RecordOutlet>(*this, number, kind, sink.crossing().route));
  sink.send_to(*records_[records_.size() - 2], *records_.back());
  sinks_.push_back(&sink);
}

void Outbox::collect(uint32_t number, OrderedOutput& output) {
  output.divert(*pieces_.emplace_back(std::make_unique<PieceOutlet>(*this, number, output.destination())));
}

void Outbox::write(std::span<Parcel> parcels, std::span<const std::string_view> parts) {
  // The kernel takes writes to one file one at a time too, and spins while it waits.
  const std::lock_guard lock(mutex_);
  const uint64_t offset = file_.size();
  for (Parcel& parcel : parcels) {
    parcel.offset = file_.extend(parcel.size);
    parcels_.push_back(std::move(parcel));
  }
  if (!file_.file().try_write_at(offset, parts)) fail_on_file(file_.file().path(), "write");
}

std::vector<Parcel> Outbox::finish() {
  for (RecordSink* sink : sinks_) {
    job_.begin_operator(sink->operator_site());
    sink->finish_sending();
  }
  for (const std::unique_ptr<RecordOutlet>& outlet : records_) {
    for (size_t index = 0; index < job_.worker_count(); ++index) outlet->flush(job_.worker(index));
  }
  file_.trim();
  if (file_.size() != 0) file_.file().sync();
  return std::move(parcels_);
}

}  // namespace usql::rt::cluster

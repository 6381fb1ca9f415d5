#include "runtime/cluster/exchange.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "runtime/io/named_files.h"
#include "runtime/operators/key_sorter.h"
#include "runtime/operators/partitions.h"
#include "runtime/operators/range_sort.h"

namespace usql::rt::cluster {
namespace {

using Route = Crossing::Route;

// A parcel is read whole, and is then still in cache.
constexpr uint64_t kLargestParcel = uint64_t{256} << 10;
// A receiver also reads the ranges that its own ends cut through, so a sender makes several for each task.
constexpr uint64_t kRangesPerTask = 4;
constexpr int kMostRangeBits = 8;

std::string_view whole_key(const KeyedRecord* record) { return {key_of(record), record->key_size}; }

// Partitions use the top bits of a hash and tables the low ones, so a task must get all values of either.
Partitioner by_task(uint64_t tasks) {
  return partition_by<Record>(
      tasks, [tasks](const Record* record) { return uint64_t{record->hash * 0x9E3779B1U} * tasks >> 32; });
}

// The files of a piece's segments.
struct Routes {
  struct Segment {
    uint64_t begin;
    uint64_t target;
  };

  std::vector<std::string> targets;
  std::vector<Segment> segments;

  void pass(Wire& wire) { wire(targets, segments); }
};

}  // namespace

class Outbox::RecordOutlet final : public Outlet {
 public:
  RecordOutlet(Outbox& outbox, uint32_t sink, Parcel::Kind kind, Route route)
      : outbox_(outbox),
        job_(outbox.job_),
        label_{.sink = sink, .kind = kind},
        route_(route),
        partitioner_(by_task(route == Route::kByHash ? job_.options().tasks : 1)),
        range_bits_(std::min<int>(std::bit_width(job_.options().tasks * kRangesPerTask - 1), kMostRangeBits)),
        room_(std::min(kLargestParcel * (route == Route::kByRange ? 1 << range_bits_ : partitioner_.count),
                       job_.memory().sink_limit())),
        waiting_(job_, partitioner_.count),
        lanes_(job_.worker_count()) {}

  void add(Worker& worker, Block block) override {
    partitioner_.scatter(waiting_, worker, block);
    if ((lanes_[worker.index].bytes += block.size()) >= room_) flush(worker);
  }

  void flush(Worker& worker) {
    if (std::exchange(lanes_[worker.index].bytes, 0) == 0) return;
    if (route_ != Route::kByRange) return send(worker, waiting_);
    RecordList rows = waiting_.take_own(worker, 0);
    const Partitioner partitioner = by_range(rows, range_bits_, job_.memory());
    Partitions ranges(job_, partitioner.count);
    Buffer<> scratch;
    rows.drain(worker, scratch, [&](Block block) { partitioner.scatter(ranges, worker, block); });
    send(worker, ranges);
  }

 private:
  struct alignas(64) Lane {
    uint64_t bytes = 0;
  };

  void send(Worker& worker, Partitions& partitions) {
    LoadedRecords loaded;
    for (size_t partition = 0; partition < partitions.size(); ++partition) {
      loaded.load(partitions.take_own(worker, partition));
      for (std::span<const Block> rest = loaded.blocks(); !rest.empty();) {
        size_t count = 0;
        for (uint64_t size = 0; count < rest.size() && size < 2 * kLargestParcel;) size += rest[count++].size();
        Parcel parcel = label_;
        parcel.address = partition;
        if (route_ == Route::kByRange) find_bounds(rest.first(count), parcel);
        outbox_.write(std::move(parcel), rest.first(count));
        rest = rest.subspan(count);
      }
      loaded.release(worker);
    }
  }

  static void find_bounds(std::span<const Block> blocks, Parcel& parcel) {
    const auto* low = reinterpret_cast<const KeyedRecord*>(blocks.front().data());
    const KeyedRecord* high = low;
    for (const Block block : blocks) {
      for_each_record<KeyedRecord>(block, [&](const KeyedRecord* record) {
        if (key_less(record, low)) low = record;
        if (key_less(high, record)) high = record;
      });
    }
    parcel.low = whole_key(low);
    parcel.high = whole_key(high);
  }

  Outbox& outbox_;
  Job& job_;
  Parcel label_;
  Route route_;
  Partitioner partitioner_;
  int range_bits_;
  uint64_t room_;
  Partitions waiting_;
  std::vector<Lane> lanes_;
};

class Outbox::PieceOutlet final : public Destination {
 public:
  PieceOutlet(Outbox& outbox, uint32_t sink, Destination& meant) : outbox_(outbox), sink_(sink), meant_(meant) {}

  void prepare(Worker& worker, Piece& piece) override { meant_.prepare(worker, piece); }

  void write(Piece& piece) override {
    Routes routes;
    std::unordered_map<const NamedFile*, uint64_t> numbers;
    for (const auto& [begin, file] : piece.segments) {
      const auto [known, is_new] = numbers.try_emplace(file, numbers.size());
      if (is_new) routes.targets.push_back(target_of(*file));
      routes.segments.push_back({begin, known->second});
    }

    const Parcel::Kind kind = piece.encoded.empty() ? Parcel::Kind::kPiece : Parcel::Kind::kEncodedPiece;
    const std::string_view text = piece.encoded.empty() ? piece.view() : piece.encoded;
    outbox_.write({.sink = sink_, .kind = kind, .address = outbox_.step_, .text_size = text.size()},
                  std::array<std::string_view, 2>{text, Wire::encode(routes)});
  }

  void finish() override {}

 private:
  Outbox& outbox_;
  uint32_t sink_;
  Destination& meant_;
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

void Outbox::write(Parcel parcel, std::span<const std::string_view> parts) {
  for (const std::string_view part : parts) parcel.size += part.size();
  std::unique_lock lock(mutex_);
  const uint64_t offset = parcel.offset = file_.extend(parcel.size);
  parcels_.push_back(std::move(parcel));
  lock.unlock();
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

void Inbox::add(std::string path, std::vector<Parcel> parcels) {
  paths_.push_back(std::move(path));
  for (Parcel& parcel : parcels) by_sink_.at(parcel.sink).push_back({std::move(parcel), &paths_.back()});
}

uint64_t Inbox::bytes_for(uint32_t number) const {
  uint64_t bytes = 0;
  for (const Arrival& arrival : by_sink_[number]) bytes += arrival.parcel.size;
  return bytes;
}

std::optional<std::string> Inbox::splitter(uint32_t number, Job::Share share) const {
  if (share.index == 0) return "";
  if (share.index == share.count) return std::nullopt;
  // Half of a parcel's bytes are taken to lie at each of its ends.
  std::vector<std::pair<std::string_view, uint64_t>> ends;
  for (const auto& [parcel, path] : by_sink_[number])
    ends.insert(ends.end(), {{parcel.low, parcel.size}, {parcel.high, parcel.size}});
  std::ranges::sort(ends);
  const uint64_t wanted = share.of(2 * bytes_for(number)).first;
  for (uint64_t passed = 0; const auto& [key, size] : ends) {
    if ((passed += size) > wanted) return std::string(key);
  }
  return std::nullopt;
}

void Inbox::deliver(uint32_t number, RecordSink& sink, Job::Share share) {
  const bool is_ranged = sink.crossing().route == Route::kByRange && share.count != 1;
  const std::optional<std::string> low = is_ranged ? splitter(number, share) : "";
  const std::optional<std::string> end = is_ranged ? splitter(number, {share.index + 1, share.count}) : std::nullopt;
  if (!low) return;
  const auto is_own = [&](std::string_view key) { return key >= *low && (!end || key < *end); };
  Arrivals own;
  for (const Arrival& arrival : by_sink_[number]) {
    const Parcel& parcel = arrival.parcel;
    if (is_ranged ? parcel.high >= *low && (!end || parcel.low < *end)
                  : share.count == 1 || parcel.address == share.index)
      own.push_back(&arrival);
  }
  read(own, sink, [&](Worker& worker, const Parcel& parcel, Buffer<>& bytes) {
    size_t size = parcel.size;
    if (is_ranged && !(is_own(parcel.low) && is_own(parcel.high))) {
      size = 0;
      for_each_record<KeyedRecord>({bytes.data(), parcel.size}, [&](const KeyedRecord* record) {
        if (!is_own(whole_key(record))) return;
        const Block kept = block_of(record);
        std::memmove(bytes.data() + std::exchange(size, size + kept.size()), kept.data(), kept.size());
      });
    }
    if (size != 0) sink.receive(worker, {bytes.data(), size}, parcel.kind == Parcel::Kind::kStates);
  });
}

void Inbox::deliver(uint32_t number, OrderedOutput& output) {
  std::multimap<uint64_t, const Arrival*> by_step;
  for (const Arrival& arrival : by_sink_[number]) by_step.emplace(arrival.parcel.address, &arrival);
  Arrivals all;
  for (const auto& [step, arrival] : by_step) all.push_back(arrival);
  read(all, *job_.sinks()[number], [&](Worker& worker, const Parcel& parcel, Buffer<>& bytes) {
    Routes routes;
    Wire::decode({bytes.data() + parcel.text_size, parcel.size - parcel.text_size}, routes);
    std::vector<NamedFile*> files;
    for (const std::string& target : routes.targets) files.push_back(output.destination().file_at(target));
    Piece piece{.bytes = std::move(bytes),
                .size = parcel.text_size,
                .comes_encoded = parcel.kind == Parcel::Kind::kEncodedPiece,
                .is_relayed = true};
    if (piece.comes_encoded) piece.encoded = piece.view();
    for (const auto& [begin, target] : routes.segments) piece.segments.push_back({begin, files.at(target)});
    output.hand_over(worker, piece, false);
    bytes = std::move(piece.bytes);
  });
}

// Small parcels share a task, and so keep their order as the rows of one morsel do.
void Inbox::read(const Arrivals& arrivals, Sink& sink, const Take& take) {
  std::vector<size_t> starts;
  uint64_t size = kLargestParcel;
  for (size_t index = 0; index < arrivals.size(); size += arrivals[index++]->parcel.size) {
    if (size < kLargestParcel) continue;
    starts.push_back(index);
    size = 0;
  }
  starts.push_back(arrivals.size());
  struct Lane {
    File file;
    Buffer<> bytes;
  };
  std::vector<Lane> lanes(job_.worker_count());
  Pipeline feeder(nullptr, sink.operator_site());
  feeder.feed(sink);
  job_.begin_operator(sink.operator_site());
  job_.run_phase(feeder, starts.size() - 1, [&](Worker& worker, uint64_t task) {
    auto& [file, bytes] = lanes[worker.index];
    for (size_t index = starts[task]; index < starts[task + 1]; ++index) {
      const auto& [parcel, path] = *arrivals[index];
      if (file.path() != *path) file = File::open(*path, O_RDONLY);
      if (file.read_at(parcel.offset, bytes.reserve(parcel.size), parcel.size) != parcel.size)
        fail("the file '", printable(*path), "' was cut short");
      take(worker, parcel, bytes);
    }
  });
}

}  // namespace usql::rt::cluster

#include "runtime/cluster/inbox.h"

#include <fcntl.h>

#include "runtime/operators/partitions.h"

namespace usql::rt::cluster {
namespace {

using Route = Crossing::Route;

constexpr size_t kLeastPartitionsPerWorker = 4;

}  // namespace

Extent Inbox::Arrival::extent() const {
  if (!sender->file) sender->file.emplace(File::open(sender->path, O_RDONLY));
  return {.file = &*sender->file,
          .offset = parcel.offset,
          .size = static_cast<uint32_t>(parcel.size),
          .count = parcel.count};
}

Inbox::Inbox(Job& job) : job_(job) {
  for (const Sink* sink : job.sinks()) by_sink_[sink] = {};
}

void Inbox::add(std::string path, const std::vector<Parcel>& parcels) {
  senders_.emplace_back().path = std::move(path);
  for (const Parcel& parcel : parcels) {
    Pile& pile = by_sink_[job_.sinks().at(parcel.sink)];
    pile.arrivals.push_back({parcel, &senders_.back()});
    pile.bytes += parcel.size;
    pile.count += parcel.count;
  }
}

Inbox::Arrivals Inbox::arrivals_for(const Sink& sink, Job::Share share) const {
  Arrivals own;
  for (const Arrival& arrival : by_sink_.at(&sink).arrivals) {
    if (share.count == 1 || arrival.parcel.address == share.index) own.push_back(&arrival);
  }
  return own;
}

RecordList Inbox::records_for(const Sink& sink) const {
  RecordList records;
  for (const Arrival& arrival : by_sink_.at(&sink).arrivals) records.add(arrival.extent());
  return records;
}

// The senders' own partitions need no copying, if they are enough for the workers. A copy has to be in memory anyway,
// and to be partitioned as the rows that may yet be stored beside it.
int Inbox::choose_bits(const Arrivals& arrivals, bool is_copy) const {
  uint64_t bytes = 0;
  int sent_bits = 0;
  for (const Arrival* arrival : arrivals) {
    bytes += arrival->parcel.size;
    sent_bits = std::max<int>(sent_bits, arrival->parcel.hash_bits);
  }
  if (bytes <= std::min(kUsualParcel, job_.memory().sink_limit() / 2)) return 0;
  const bool are_enough = size_t{1} << sent_bits >= kLeastPartitionsPerWorker * job_.worker_count();
  return are_enough && !is_copy ? std::min(sent_bits, job_.memory().partition_bits()) : job_.memory().partition_bits();
}

void Inbox::deliver(std::span<RecordSink* const> sinks, Job::Share share) const {
  const Route route = sinks.front()->crossing().route;
  if (route == Route::kByRange) return deliver_range(*sinks.front(), share);
  Arrivals all;
  for (const RecordSink* sink : sinks) all.append_range(arrivals_for(*sink, share));
  const int bits = route == Route::kByHash ? choose_bits(all, false) : 0;
  for (RecordSink* sink : sinks) deliver_by_hash(*sink, arrivals_for(*sink, share), bits);
}

void Inbox::deliver_copy(RecordSink& sink) const {
  const Arrivals all = arrivals_for(sink, {});
  deliver_by_hash(sink, all, choose_bits(all, true));
}

void Inbox::deliver_by_hash(RecordSink& sink, const Arrivals& arrivals, int bits) const {
  job_.begin_operator(sink.operator_site());
  for (const Parcel::Kind kind : {Parcel::Kind::kRows, Parcel::Kind::kStates}) {
    RecordList mixed;
    std::vector<RecordList> ready(size_t{1} << bits);
    for (const Arrival* arrival : arrivals) {
      const Parcel& parcel = arrival->parcel;
      if (parcel.kind != kind) continue;
      (parcel.hash_bits < bits ? mixed : ready[parcel.hash_start >> (parcel.hash_bits - bits)]).add(arrival->extent());
    }
    job_.memory().make_room();
    Partitions partitions(job_, ready.size());
    scatter_all(job_, std::move(mixed), by_hash(bits), partitions);
    for (size_t partition = 0; partition < ready.size(); ++partition)
      partitions.put(partition, std::move(ready[partition]));
    sink.receive(partitions, kind == Parcel::Kind::kStates);
  }
}

void Inbox::deliver_range(RecordSink& sink, Job::Share share) const {
  job_.begin_operator(sink.operator_site());
  Arrivals own = arrivals_for(sink, {});
  std::ranges::sort(own, {}, [](const Arrival* arrival) { return std::string_view(arrival->parcel.low); });
  // The key at which so many bytes have passed, if a parcel's bytes lay at its low end. All tasks find the same.
  const auto key_after = [&own](uint64_t bytes) -> std::optional<std::string_view> {
    for (uint64_t passed = 0; const Arrival* arrival : own) {
      if ((passed += arrival->parcel.size) > bytes) return arrival->parcel.low;
    }
    return std::nullopt;
  };
  const auto [bytes_before, bytes_to_end] = share.of(bytes_for(sink));
  const std::optional<std::string_view> low = key_after(bytes_before);
  const std::optional<std::string_view> end = key_after(bytes_to_end);
  if (!low) return;
  const auto is_own = [&](std::string_view key) { return key >= *low && (!end || key < *end); };
  std::erase_if(own,
                [&](const Arrival* each) { return each->parcel.end <= *low || (end && each->parcel.low >= *end); });

  // Parcels that overlap make one range.
  struct Range {
    std::string_view end;
    RecordList inside;
    RecordList astride;
  };
  std::deque<Range> ranges;
  for (const Arrival* arrival : own) {
    const Parcel& parcel = arrival->parcel;
    Range& range = ranges.empty() || ranges.back().end <= parcel.low ? ranges.emplace_back() : ranges.back();
    range.end = std::max<std::string_view>(range.end, parcel.end);
    (parcel.low >= *low && (!end || parcel.end <= *end) ? range.inside : range.astride).add(arrival->extent());
  }
  const auto keep_own = [&](Partitions& to, Worker& worker, Block block) {
    to.scatter(worker, block, [&](const Record* record) { return size_t{!is_own(whole_key(record))}; });
    to.take_own(worker, 1).release(worker);
  };
  job_.memory().make_room();
  Partitions sent(job_, ranges.size());
  for (size_t index = 0; index < ranges.size(); ++index) {
    sent.put(index, std::move(ranges[index].inside));
    if (ranges[index].astride.empty()) continue;
    Partitions sides(job_, 2);
    scatter_all(job_, std::move(ranges[index].astride), {sides.size(), keep_own}, sides);
    sent.put(index, sides.take(0));
  }
  sink.receive(sent, false);
}

void Inbox::deliver(Sink& sink, OrderedOutput& output) const {
  Arrivals arrivals = arrivals_for(sink, {});
  job_.worker(0).site = sink.operator_site();
  std::map<const Sender*, std::vector<NamedFile*>> files_of;
  for (const Arrival* arrival : arrivals) {
    std::vector<NamedFile*>& files = files_of[arrival->sender];
    for (const std::string& target : arrival->parcel.new_targets) files.push_back(output.destination().file_at(target));
  }
  std::ranges::sort(arrivals, {}, [](const Arrival* arrival) { return std::pair(arrival->parcel.address, arrival); });
  struct Lane {
    File file;
    Piece piece;
  };
  std::vector<Lane> lanes(job_.worker_count());
  Pipeline feeder(nullptr, sink.operator_site());
  feeder.feed(sink);
  job_.begin_operator(sink.operator_site());
  job_.run_phase(feeder, arrivals.size(), [&](Worker& worker, uint64_t task) {
    auto& [file, piece] = lanes[worker.index];
    const auto& [parcel, sender] = *arrivals[task];
    if (file.path() != sender->path) file = File::open(sender->path, O_RDONLY);
    file.read_exactly(parcel.offset, piece.bytes.reserve(parcel.size), parcel.size);
    std::vector<SegmentRoute> routes;
    const uint64_t text_size = parcel.size - parcel.routes_size;
    Wire::decode({piece.bytes.data() + text_size, parcel.routes_size}, routes);
    const std::vector<NamedFile*>& files = files_of.at(sender);
    piece = {.bytes = std::move(piece.bytes),
             .size = text_size,
             .comes_encoded = parcel.kind == Parcel::Kind::kEncodedPiece,
             .is_relayed = true};
    if (piece.comes_encoded) piece.encoded = piece.view();
    for (const auto& [begin, target] : routes) piece.segments.push_back({begin, files.at(target)});
    output.hand_over(worker, piece, false);
  });
}

}  // namespace usql::rt::cluster

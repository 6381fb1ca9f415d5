// The sink behind Outputters.Parquet, and its parameters.
#include <unordered_map>

#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/parquet/writer.h"
#include "runtime/io/compression.h"
#include "runtime/job/job.h"

namespace usql::rt {
namespace parquet {
namespace {

// Where the script sets neither limit: small groups keep every worker busy, and let a reader skip more.
constexpr int32_t kUsualRows = 128 << 10;
constexpr int32_t kUsualMegabytes = 32;
// Where it sets only the other one.
constexpr int32_t kDefaultRows = 10 << 20;
constexpr int32_t kDefaultMegabytes = 256;
constexpr int32_t kMostRows = 100 << 20;
constexpr int32_t kMostMegabytes = 1024;
// Smaller chunks compress badly, and their entries for the footer would outgrow the budget.
constexpr uint64_t kLeastChunk = uint64_t{32} << 10;

uint64_t limit(std::string_view name, Nullable<int32_t> given, int32_t otherwise, int32_t most) {
  if (given.has_value && (given.value < 1 || given.value > most))
    fail(name, " must be 1 to ", most, ", not ", given.value);
  return static_cast<uint64_t>(given.has_value ? given.value : otherwise);
}

class OutputFile final : public OpenFile {
 public:
  OutputFile(const Design& design, Destination& files, NamedFile* name)
      : OpenFile(design), files_(files), name_(name) {}

 private:
  void write(Piece& bytes) override {
    bytes.segments = {{0, name_}};
    files_.write(bytes);
  }

  Destination& files_;
  NamedFile* name_;
};

// Takes the pieces that Splitters fill.
class ParquetFiles final : public Destination {
 public:
  ParquetFiles(Job& job, const OutputFiles& files, Design its_design)
      : design(std::move(its_design)),
        files_(open_destination(job, files, {}, std::string(kMagic))),
        groups_(job, files.site, files.column_count == 0, files_.get()),
        open_limit_(job.memory().output_limit()) {
    // One file is written even if no row comes.
    if (files.column_count == 0) file_named(nullptr);
  }

  NamedFile* route(Worker& worker, const Slot* values) override { return files_->route(worker, values); }
  NamedFile* file_at(const std::string& target) override { return files_->file_at(target); }

  void write(Piece& piece) override {
    auto segment = piece.segments.begin();
    NamedFile* name = nullptr;
    for (ByteReader bytes = groups_.begin_piece(piece); bytes.left() != 0;) {
      if (segment != piece.segments.end() && segment->begin == piece.size - bytes.left()) name = segment++->file;
      std::vector<Stripe> stripes = take_stripes(design.layout.leaves.size(), bytes);
      OutputFile& file = file_named(name);
      if (!file.holds_stripes()) holders_.push_back(&file);
      groups_.append(file, stripes);
    }
    if (groups_.open_size() <= open_limit_) return;
    const uint64_t least = open_.size() == 1 ? 0 : std::min(open_limit_ / 2, kLeastChunk * design.layout.leaves.size());
    for (OutputFile* file : std::exchange(holders_, {})) groups_.put_away(*file, least);
  }

  void catch_up(Worker& worker) override {
    groups_.encode_sealed(worker);
    files_->catch_up(worker);
  }

  void finish() override {
    for (auto& [unused, file] : open_) groups_.end(file);
    groups_.finish();
    open_.clear();
    files_->finish();
  }

  const Design design;

 private:
  OutputFile& file_named(NamedFile* name) { return open_.try_emplace(name, design, *files_, name).first->second; }

  std::unique_ptr<Destination> files_;
  GroupWriter groups_;
  std::unordered_map<NamedFile*, OutputFile> open_;
  std::vector<OutputFile*> holders_;  // All that hold stripes, and some that did.
  uint64_t open_limit_;
};

class Output final : public ColumnOutput {
 public:
  Output(Job& job, const OutputRequest& request, Design design)
      : ColumnOutput(job, request, std::make_unique<ParquetFiles>(job, request.files, std::move(design))),
        splitters_(job.worker_count()) {}

 private:
  ParquetFiles& files() const { return static_cast<ParquetFiles&>(destination()); }

  void encode(Worker& worker, const ColumnBatch& batch, Piece& piece) override {
    splitters_[worker.index].split(files().design, batch, piece);
  }

  std::vector<Splitter> splitters_;
};

class ParquetOutputter final : public Outputter {
 public:
  ParquetOutputter(Nullable<int32_t> megabytes, Nullable<int32_t> rows, String column_options)
      : megabytes_(megabytes), rows_(rows), column_options_(column_options) {}

  Sink& add_output(Job& job, const OutputRequest& request) const override {
    if (compression_of(request.files.path.view()) != Compression::kNone)
      fail(
          "a Parquet file cannot be compressed as a whole; give its columns a codec, as in columnOptions : \"0~gzip\"");
    const std::span fields(request.fields, request.field_count);
    Design design(
        fields, parse_column_options(column_options_.view(), fields),
        limit("rowGroupRows", rows_, megabytes_.has_value ? kDefaultRows : kUsualRows, kMostRows),
        limit("rowGroupSize", megabytes_, rows_.has_value ? kDefaultMegabytes : kUsualMegabytes, kMostMegabytes) << 20);
    return job.add<Output>(job, request, std::move(design));
  }

 private:
  Nullable<int32_t> megabytes_;
  Nullable<int32_t> rows_;
  String column_options_;
};

}  // namespace
}  // namespace parquet

Outputter* ParquetOutputters::Parquet(Arena& arena, Nullable<int32_t> rowGroupSize, Nullable<int32_t> rowGroupRows,
                                      String columnOptions) {
  return arena.make<parquet::ParquetOutputter>(rowGroupSize, rowGroupRows, columnOptions);
}

}  // namespace usql::rt

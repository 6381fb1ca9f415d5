// The sink behind Outputters.Parquet, and its parameters.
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

uint64_t limit(std::string_view name, Nullable<int32_t> given, int32_t otherwise, int32_t most) {
  if (given.has_value && (given.value < 1 || given.value > most))
    fail(name, " must be 1 to ", most, ", not ", given.value);
  return static_cast<uint64_t>(given.has_value ? given.value : otherwise);
}

class Output final : public ColumnOutput {
 public:
  Output(Job& job, const OutputRequest& request, Design design)
      : ColumnOutput(job, request, std::make_unique<GroupWriter>(job, request.files, std::move(design))) {
    for (size_t index = 0; index < job.worker_count(); ++index) splitters_.emplace_back(groups().design());
  }

 private:
  GroupWriter& groups() const { return static_cast<GroupWriter&>(destination()); }

  void encode(Worker& worker, const ColumnBatch& batch, Piece& piece) override {
    splitters_[worker.index].split(batch, piece);
  }
  void after_piece(Worker& worker) override { groups().encode_sealed(worker); }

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
    Design design({request.fields, request.field_count}, column_options_.view());
    design.group_rows = limit("rowGroupRows", rows_, megabytes_.has_value ? kDefaultRows : kUsualRows, kMostRows);
    design.group_size =
        limit("rowGroupSize", megabytes_, rows_.has_value ? kDefaultMegabytes : kUsualMegabytes, kMostMegabytes) << 20;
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

// Reads tables, and the rows that the catalog itself lists.
#include "runtime/catalog/session.h"
#include "runtime/catalog/tables.h"
#include "runtime/formats/parquet/scan.h"
#include "runtime/formats/text/convert.h"
#include "stdlib/time/calendar.h"

namespace usql::rt {
namespace {

using catalog::Session;

// A cell is what ToString() gives, in the round-trip format where the type has one. A bool may be 0 or 1.
Slot value_of(const catalog::Cell& cell, const Column& column, Arena& arena) {
  Slot value;
  if (!cell) return value;
  std::string_view text = *cell;
  auto kind = DateTimeKind::Unspecified;
  if (column.type == ScalarType::kBool && text.size() == 1) text = text == "0" ? "false" : "true";
  if (column.type == ScalarType::kDateTime && (text.ends_with('Z') || text.ends_with("+00:00"))) {
    kind = text.ends_with('Z') ? DateTimeKind::Utc : DateTimeKind::Local;
    text = text.substr(0, text.find_first_of("Z+"));
  }
  if (column.type == ScalarType::kString) {
    store(&value, copy(arena, text));
  } else if (!convert_to_slot(column, text, arena, value)) {
    fail("the catalog is damaged: '", printable(text), "' is no ", type_name(column));
  }
  if (column.type == ScalarType::kDateTime) store(&value, make_date_time(load<DateTime>(&value).ticks(), kind));
  return value;
}

class TableScan final : public parquet::Scan {
 public:
  TableScan(Job& job, const ScanRequest& request, Pipeline& pipeline, int64_t handle, int64_t statement)
      : Scan(job, request, pipeline), session_(Session::of(job)), statement_(statement) {
    Worker& worker = job.worker(0);
    const InputFiles& wanted = request.files;
    for (const catalog::TableFile& file : session_.files(handle)) {
      std::vector<Slot> values{{{static_cast<uint64_t>(file.partition)}}};
      for (size_t index = 1; index < wanted.column_count; ++index)
        values.push_back(value_of(file.label.at(index - 1), wanted.columns[index].column, worker.lasting_arena));
      const bool is_kept = wanted.keep == nullptr || wanted.keep(&worker, values.data(), nullptr);
      const std::string path = catalog::data_path(job.options().data_root, file.name);
      job.file_tally().add_file(path, file.size, is_kept);
      if (!is_kept) continue;
      struct stat status{};
      if (stat(path.c_str(), &status) != 0)
        fail_on_file(path, concat("read this file of table ", wanted.paths[0].view()));
      if (std::cmp_not_equal(status.st_size, file.size))
        throw JobError(printable(path) + ": error: this file of a table no longer has the size that the catalog lists");
      add_file({.path = path, .size = file.size, .inode = status.st_ino, .values = std::move(values)});
      listed_.push_back(&file);
    }
  }

  // After every other source, so that it is known which files are retired.
  uint64_t estimate() override { return statement_ != 0 ? UINT64_MAX / 2 + statement_ : Scan::estimate(); }

 private:
  bool wants(size_t file) const override {
    return statement_ == 0 || session_.may_retire(statement_, listed_[file]->id);
  }

  parquet::Layout bind(size_t file, std::span<const Field> fields,
                       const std::vector<parquet::Element>& schema) const override {
    parquet::Layout layout = parquet::bind_table_fields(fields, schema, listed_[file]->forgotten_columns);
    if (!fields.empty() && fields.back().name == kRowIdField && fields.back().is_used != 0) {
      layout.numbered_field = fields.size() - 1;
      layout.first_number = listed_[file]->id << kRowBits;
    }
    return layout;
  }

  const Session& session_;
  int64_t statement_;
  std::vector<const catalog::TableFile*> listed_;
};

class ListingScan final : public Source {
 public:
  ListingScan(Job& job, const ScanRequest& request, Pipeline& pipeline, int64_t handle)
      : Source(pipeline),
        job_(job),
        fields_(request.fields, request.fields + request.field_count),
        rows_(Session::of(job).rows(handle)) {}

  uint64_t size() const override { return 0; }

  void run() override {
    job_.run_phase(pipeline(), 1, [this](Worker& worker, uint64_t) {
      const ColumnArrays arrays(fields_);
      for (size_t first = 0; first < rows_.size(); first += kBatchRows) {
        Arena arena;
        const ColumnBatch batch{arrays.columns(), std::min<uint64_t>(kBatchRows, rows_.size() - first)};
        for (size_t field = 0; field < fields_.size(); ++field) {
          const TypeInfo& type = *fields_[field].type;
          const Column column{"", scalar_type_of(type).value_or(ScalarType::kString),
                              type.shape == TypeShape::kNullable};
          for (size_t row = 0; fields_[field].is_used != 0 && row < batch.row_count; ++row) {
            const Slot value = value_of(rows_[first + row].at(field), column, arena);
            std::memcpy(batch.columns[field] + row * type.size, &value, type.size);
          }
        }
        pipeline().run(worker, &batch);
      }
    });
  }

 private:
  Job& job_;
  std::vector<Field> fields_;
  const catalog::Rows& rows_;
};

struct TableExtractor final : Extractor {
  TableExtractor(int64_t its_handle, int64_t its_statement) : handle(its_handle), statement(its_statement) {}

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    job.add<TableScan>(job, request, pipeline, handle, statement);
  }

  int64_t handle;
  int64_t statement;
};

struct ListingExtractor final : Extractor {
  explicit ListingExtractor(int64_t its_handle) : handle(its_handle) {}

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    job.add<ListingScan>(job, request, pipeline, handle);
  }

  int64_t handle;
};

}  // namespace

Extractor* Tables::Files(Arena& arena, int64_t handle) { return RetiredFiles(arena, handle, 0); }

Extractor* Tables::RetiredFiles(Arena& arena, int64_t handle, int64_t statement) {
  return arena.make<TableExtractor>(handle, statement);
}

Extractor* Tables::Listing(Arena& arena, int64_t handle) { return arena.make<ListingExtractor>(handle); }

}  // namespace usql::rt

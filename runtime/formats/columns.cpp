// The calls of runtime/abi/formats.h, and the buffers between generated code and a format.
#include "runtime/formats/columns.h"

#include "runtime/formats/text/convert.h"
#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"
#include "stdlib/core/scalar_names.h"

namespace usql::rt {
namespace {

// A piece of this size is still in cache when it is written.
constexpr size_t kFullPiece = size_t{256} << 10;

class DisabledOutput final : public ColumnOutput {
 public:
  DisabledOutput(Job& job, const OutputRequest& request)
      : ColumnOutput(job, request, open_destination(job, request.files, {}, "")) {}

 private:
  void encode(Worker&, const ColumnBatch&, Piece&) override {}
};

}  // namespace

std::optional<ScalarType> scalar_type_of(const TypeInfo& type) {
  const auto* found = std::ranges::find(kScalarNames, core_of(type).name, &ScalarName::full);
  return found == std::end(kScalarNames) ? std::nullopt : std::optional(static_cast<ScalarType>(found - kScalarNames));
}

std::string type_name(const TypeInfo& type) {
  if (const std::optional<ScalarType> scalar = scalar_type_of(type))
    return type_name(Column{"", *scalar, type.shape == TypeShape::kNullable});
  if (type.shape == TypeShape::kArray) return concat("SQL.ARRAY<", type_name(*type.arguments[0]), '>');
  return concat("SQL.MAP<", type_name(*type.arguments[0]), ", ", type_name(*type.arguments[1]), '>');
}

ColumnArrays::ColumnArrays(std::span<const Field> fields) {
  // The padding also keeps the columns out of one cache set.
  const auto room = [](const Field& field) {
    return field.is_used != 0 ? kBatchRows * field.type->size + kPadding : 0;
  };
  size_t size = 0;
  for (const Field& field : fields) size += room(field);
  char* next = memory_.zeroed(size);
  for (const Field& field : fields) columns_.push_back(std::exchange(next, next + room(field)));
}

class alignas(64) ColumnWriter {
 public:
  ColumnWriter(Worker& worker, ColumnBuffer& buffer, ColumnOutput& output)
      : worker_(worker), buffer_(buffer), output_(output), arrays_(output.fields_) {
    buffer_ = {.batch = {arrays_.columns()}, .arena = &arena_, .writer = this};
  }

  void route(const Slot* values) {
    NamedFile* file = output_.destination().route(worker_, values);
    if (file == file_) return;
    flush(false);
    file_ = file;
  }

  void flush(bool ends_task) try {
    if (buffer_.batch.row_count != 0) {
      if (file_ != nullptr && (piece_.segments.empty() || piece_.segments.back().file != file_))
        piece_.segments.push_back({piece_.size, file_});
      output_.encode(worker_, buffer_.batch, piece_);
      buffer_.batch.row_count = buffer_.bytes = 0;
      arena_.release(empty_);
    }
    if (!ends_task && piece_.size < kFullPiece) return;
    output_.hand_over(worker_, piece_, ends_task);
  } catch (...) {
    // The fault may lie in any row of the batch, so the pipeline must not blame its current one.
    worker_.job->rethrow_at(output_.site_);
  }

 private:
  Worker& worker_;
  ColumnBuffer& buffer_;
  ColumnOutput& output_;
  ColumnArrays arrays_;
  Arena arena_;
  Arena::Mark empty_ = arena_.mark();
  Piece piece_;
  NamedFile* file_ = nullptr;
};

ColumnOutput::ColumnOutput(Job& job, const OutputRequest& request, std::unique_ptr<Destination> destination)
    : OrderedOutput(job, std::move(destination)),
      fields_(request.fields, request.fields + request.field_count),
      site_(request.files.site) {
  for (size_t index = 0; index < job.worker_count(); ++index) {
    Worker& worker = job.worker(index);
    writers_.push_back(
        std::make_unique<ColumnWriter>(worker, worker.local<ColumnBuffer>(request.locals_offset), *this));
  }
}

ColumnOutput::~ColumnOutput() = default;

void ColumnOutput::end_task(Worker& worker) { writers_[worker.index]->flush(true); }

Pipeline* ColumnOutput::close() {
  writers_.clear();
  return OrderedOutput::close();
}

void usql_format_scan(Job* job, const Extractor* extractor, const ScanRequest* request, Pipeline* pipeline) {
  if (request->files.enabled == 0) return (void)job->add<EmptySource>(*pipeline);
  job->worker(0).site = request->files.site;
  if (extractor == nullptr) fail("the extractor is null");
  extractor->add_scan(*job, *request, *pipeline);
}

Sink* usql_format_output(Job* job, const Outputter* outputter, const OutputRequest* request) {
  if (request->files.enabled == 0) return &job->add<DisabledOutput>(*job, *request);
  job->worker(0).site = request->files.site;
  if (outputter == nullptr) fail("the outputter is null");
  return &outputter->add_output(*job, *request);
}

void usql_columns_route(ColumnBuffer* buffer, const Slot* path_values) { buffer->writer->route(path_values); }

void usql_columns_flush(ColumnBuffer* buffer) { buffer->writer->flush(false); }

void usql_columns_keep(ColumnBuffer* buffer, const TypeInfo* type, void* value) {
  if (!can_be_null(*type) || type->shape == TypeShape::kNullable || is_null(*type, value)) return;
  const bool is_map = type->shape == TypeShape::kMap;
  const size_t width = is_map ? sizeof(MapEntry) : type->shape == TypeShape::kArray ? type->arguments[0]->size : 1;
  auto items = load<Array<char>>(value);
  const size_t size = items.size * width;
  items.data = static_cast<char*>(std::memcpy(buffer->arena->allocate(size), items.data, size));
  buffer->bytes += size;
  store(value, items);
  for (size_t offset = 0; width >= sizeof(String) && offset < size; offset += width) {
    usql_columns_keep(buffer, type->arguments[0], items.data + offset);
    if (is_map) usql_columns_keep(buffer, type->arguments[1], items.data + offset + offsetof(MapEntry, value));
  }
}

}  // namespace usql::rt

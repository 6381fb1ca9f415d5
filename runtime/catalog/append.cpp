// Writes a table's new rows, which come sorted, as Parquet files.
//
// A file's schema must suit all of its values, but is needed before they have all been seen. So each batch is checked
// against the widest schema so far, and one that does not fit starts a wider one, with a file of its own.
#include "runtime/catalog/column_form.h"
#include "runtime/catalog/session.h"
#include "runtime/catalog/tables.h"
#include "runtime/formats/parquet/writer.h"

namespace usql::rt {
namespace {

using catalog::ColumnForm;

constexpr uint64_t kGroupRows = uint64_t{64} << 10;
constexpr uint64_t kGroupSize = uint64_t{32} << 20;
constexpr uint64_t kLeastGroupSize = uint64_t{1} << 20;
// What an UPDATE of one row rewrites.
constexpr uint64_t kFileRows = 16 * kGroupRows;
constexpr uint64_t kFileSize = uint64_t{256} << 20;

// One schema. Its fields are the table's, and then their exact twins.
struct Variant {
  Variant(std::span<const Field> own, std::vector<ColumnForm> its_forms, uint64_t group_size)
      : forms(std::move(its_forms)) {
    std::vector<Field> fields(own.begin(), own.end());
    std::vector<parquet::ColumnOptions> options;
    for (const ColumnForm& form : forms) options.push_back(form.options());
    for (size_t field = 0; field < own.size(); ++field) {
      if (!forms[field].needs_exact_twin()) continue;
      twinned.push_back(field);
      fields.push_back(
          {names.emplace_back(concat(own[field].name, parquet::kExactSuffix)).c_str(), own[field].type, 1});
      options.push_back({.fidelity = parquet::Fidelity::kExact});
    }
    design.emplace(fields, std::move(options), kGroupRows, group_size);
  }

  bool suits(std::span<const ColumnForm> others) const {
    return std::ranges::equal(forms, others, [](ColumnForm own, const ColumnForm& other) {
      const auto before = std::pair(own.options(), own.needs_exact_twin());
      own.add(other);
      return before == std::pair(own.options(), own.needs_exact_twin());
    });
  }

  std::vector<ColumnForm> forms;
  std::vector<size_t> twinned;
  std::deque<std::string> names;
  std::optional<parquet::Design> design;
};

// In a piece, this comes before the stripes of each run of rows.
struct Run {
  const parquet::Design* design;
  int64_t partition;
};

class TableFile final : public parquet::OpenFile {
 public:
  TableFile(Job& job, const Run& run, uint32_t site)
      : OpenFile(*run.design),
        session_(catalog::Session::of(job)),
        listed_{.partition = run.partition, .name = catalog::random_guid() + ".parquet"},
        site_(site),
        bytes_(session_.create_file(listed_.name, std::string(parquet::kMagic))) {}

 private:
  void write(Piece& bytes) override { bytes_->write(bytes); }
  void close(uint64_t size) override {
    std::exchange(bytes_, nullptr)->finish();
    listed_.size = size;
    listed_.row_count = row_count();
    session_.add_file(listed_, site_);
  }

  catalog::Session& session_;
  catalog::TableFile listed_;
  uint32_t site_;
  std::unique_ptr<Destination> bytes_;
};

class TableFiles final : public Destination {
 public:
  TableFiles(Job& job, uint32_t site) : groups_(job, site, true), job_(job), site_(site) {}

  void write(Piece& piece) override {
    for (parquet::ByteReader bytes = groups_.begin_piece(piece); bytes.left() != 0;) {
      const auto run = load<Run>(bytes.take(sizeof(Run)));
      if (std::exchange(partition_, run.partition) != run.partition) end_open_files();
      for (std::vector<parquet::Stripe> stripes = parquet::take_stripes(run.design->layout.leaves.size(), bytes);
           stripes[0].row_count != 0;) {
        TableFile*& file = open_[run.design];
        if (file == nullptr) file = &files_.emplace_back(job_, run, site_);
        groups_.append(*file, stripes, kFileRows - file->row_count());
        if (file->row_count() == kFileRows || file->plain_size() >= kFileSize)
          groups_.end(*std::exchange(file, nullptr));
      }
    }
  }

  void catch_up(Worker& worker) override { groups_.encode_sealed(worker); }

  void finish() override {
    end_open_files();
    groups_.finish();
  }

 private:
  void end_open_files() {
    for (const auto& [design, file] : std::exchange(open_, {})) {
      if (file != nullptr) groups_.end(*file);
    }
  }

  parquet::GroupWriter groups_;
  Job& job_;
  uint32_t site_;
  int64_t partition_ = 0;
  std::deque<TableFile> files_;
  std::map<const parquet::Design*, TableFile*> open_;
};

class Appender final : public ColumnOutput {
 public:
  Appender(Job& job, const OutputRequest& request)
      : ColumnOutput(job, request, std::make_unique<TableFiles>(job, request.files.site)),
        splitters_(job.worker_count()),
        group_size_(std::clamp(job.memory().output_limit(), kLeastGroupSize, kGroupSize)) {}

  bool is_written_in_parts() const override { return true; }

 private:
  void encode(Worker& worker, const ColumnBatch& batch, Piece& piece) override {
    const std::span<const Field> own(fields().data(), fields().size() - 1);
    std::vector<ColumnForm> forms(own.size());
    for (size_t field = 0; field < own.size(); ++field)
      forms[field].add(*own[field].type, batch.columns[field], batch.row_count);
    const Variant& variant = variant_for(own, std::move(forms));
    const auto* partitions = reinterpret_cast<const int64_t*>(batch.columns[own.size()]);
    for (size_t first = 0, end = 0; first < batch.row_count; first = end) {
      while (end < batch.row_count && partitions[end] == partitions[first]) ++end;
      std::vector<char*> columns;
      for (size_t field = 0; field < own.size(); ++field)
        columns.push_back(batch.columns[field] + first * own[field].type->size);
      for (const size_t field : variant.twinned) columns.push_back(columns[field]);
      store(extend(piece, sizeof(Run)), Run{&*variant.design, partitions[first]});
      splitters_[worker.index].split(*variant.design, {columns.data(), end - first}, piece);
    }
  }

  const Variant& variant_for(std::span<const Field> own, std::vector<ColumnForm> forms) {
    const Variant* widest = widest_.load(std::memory_order_acquire);
    if (widest != nullptr && widest->suits(forms)) return *widest;
    const std::lock_guard lock(mutex_);
    if (!variants_.empty() && variants_.back().suits(forms)) return variants_.back();
    for (size_t field = 0; !variants_.empty() && field < own.size(); ++field)
      forms[field].add(variants_.back().forms[field]);
    widest_.store(&variants_.emplace_back(own, std::move(forms), group_size_), std::memory_order_release);
    return variants_.back();
  }

  std::vector<parquet::Splitter> splitters_;
  uint64_t group_size_;
  std::mutex mutex_;
  std::deque<Variant> variants_;
  std::atomic<const Variant*> widest_ = nullptr;
};

struct AppendOutputter final : Outputter {
  Sink& add_output(Job& job, const OutputRequest& request) const override { return job.add<Appender>(job, request); }
};

}  // namespace

Outputter* Tables::Append(Arena& arena) { return arena.make<AppendOutputter>(); }

}  // namespace usql::rt

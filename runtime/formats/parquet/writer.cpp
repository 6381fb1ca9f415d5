// In a piece, a stripe is its five sizes and then its bytes.
#include "runtime/formats/parquet/writer.h"

#include <array>

#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"

namespace usql::rt::parquet {
namespace {

// What a leaf of an open group costs before it holds anything, which counts where the data names many files.
constexpr uint64_t kLeafOverhead = 512;

using StripeSizes = std::array<uint64_t, 5>;

void put_stripe(const Stripe& stripe, Piece& piece) {
  char* next = extend(piece, sizeof(StripeSizes) + stripe.size());
  store(next, StripeSizes{stripe.repetitions.size(), stripe.definitions.size(), stripe.values.size(), stripe.row_count,
                          stripe.value_count});
  next += sizeof(StripeSizes);
  for (const std::string_view part : {stripe.repetitions, stripe.definitions, stripe.values})
    next += part.copy(next, part.size());
}

Stripe take_stripe(ByteReader& bytes) {
  const auto sizes = load<StripeSizes>(bytes.take(sizeof(StripeSizes)));
  return {bytes.view(sizes[0]), bytes.view(sizes[1]), bytes.view(sizes[2]), sizes[3], sizes[4]};
}

}  // namespace

Design::Design(std::span<const Field> fields, std::string_view column_options)
    : options(parse_column_options(column_options, fields)),
      schema(make_schema(fields, options)),
      layout(bind_fields(fields, schema)) {
  for (size_t field = 0; field < fields.size(); ++field) field_of_leaf.resize(layout.fields[field]->end_leaf, field);
}

void Splitter::split(const ColumnBatch& batch, Piece& piece) {
  for (size_t field = 0; field < design_.layout.fields.size(); ++field) {
    const Shape& shape = *design_.layout.fields[field];
    if (shape.parts.empty()) {
      split_flat(shape, batch.columns[field], batch.row_count);
    } else {
      for (size_t row = 0; row < batch.row_count; ++row)
        split_nested(shape, batch.columns[field] + row * shape.type->size, 0);
    }
    for (StripeBuffer& stripe : std::span(stripes_).first(shape.end_leaf).subspan(shape.first_leaf)) {
      stripe.row_count = batch.row_count;
      put_stripe(stripe.view(), piece);
      stripe.clear();
    }
  }
}

void Splitter::add_values(size_t leaf, const char* values, size_t count) {
  const size_t field = design_.field_of_leaf[leaf];
  append_plain(design_.layout.leaves[leaf], field, design_.options[field].may_round(), values, count,
               stripes_[leaf].values);
}

void Splitter::split_flat(const Shape& shape, const char* values, size_t count) {
  StripeBuffer& stripe = stripes_[shape.first_leaf];
  add_values(shape.first_leaf, values, count);
  stripe.value_count = count;
  if (shape.levels.definition == 0) return;
  char* definitions = stripe.definitions.extend(count);
  const size_t stride = shape.type->size;
  const size_t flag = shape.type->shape == TypeShape::kNullable ? shape.type->arguments[0]->size : 0;
  size_t present = 0;
  for (size_t row = 0; row < count; ++row, values += stride) {
    const bool is_present = flag != 0 ? values[flag] != 0 : load<const char*>(values) != nullptr;
    definitions[row] = static_cast<char>(is_present);
    present += static_cast<size_t>(is_present);
  }
  stripe.value_count = present;
}

void Splitter::split_nested(const Shape& shape, const char* value, uint32_t repetition) {
  const bool is_present = !is_null(*shape.type, value);
  const Array<char> items = is_present && !shape.parts.empty() ? load<Array<char>>(value) : Array<char>{};
  for (size_t item = 0; item < items.size; ++item) {
    for (size_t part = 0; part < shape.parts.size(); ++part) {
      split_nested(shape.parts[part], items.data + item * shape.stride() + part * sizeof(Slot),
                   item == 0 ? repetition : shape.levels.repetition + 1);
    }
  }
  if (items.size != 0) return;
  for (size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) {
    stripes_[leaf].repetitions.put(static_cast<uint8_t>(repetition));
    stripes_[leaf].definitions.put(static_cast<uint8_t>(shape.levels.definition - (is_present ? 0 : 1)));
  }
  if (!is_present || !shape.parts.empty()) return;
  add_values(shape.first_leaf, value, 1);
  ++stripes_[shape.first_leaf].value_count;
}

GroupWriter::GroupWriter(Job& job, const OutputFiles& files, Design design)
    : job_(job),
      design_(std::move(design)),
      files_(open_destination(job, files, {}, std::string(kMagic))),
      site_(files.site),
      writers_(job.worker_count()),
      open_limit_(job.options().memory / 32),
      keeps_spares_(files.column_count == 0) {
  // One file is written even if no row comes.
  if (files.column_count == 0) open_[nullptr];
}

void GroupWriter::write(const Piece& piece) {
  std::vector<Stripe> stripes(design_.layout.leaves.size());
  auto segment = piece.segments.begin();
  NamedFile* name = nullptr;
  for (ByteReader bytes(piece.view()); bytes.left() != 0;) {
    if (segment != piece.segments.end() && segment->begin == piece.size - bytes.left()) name = segment++->file;
    for (Stripe& stripe : stripes) stripe = take_stripe(bytes);
    append(open_.try_emplace(name, OpenFile{name}).first->second, stripes);
  }
  if (open_size_ <= open_limit_) return;
  for (auto& [unused, file] : open_) seal(file);
}

void GroupWriter::append(OpenFile& file, std::span<Stripe> stripes) {
  while (stripes[0].row_count != 0) {
    if (file.group == nullptr) {
      const std::lock_guard lock(mutex_);
      if (spare_.empty()) spare_.push_back(std::make_unique<Group>());
      file.group = std::move(spare_.back());
      spare_.pop_back();
      file.group->stripes.resize(stripes.size());
      open_size_ += kLeafOverhead * stripes.size();
    }
    Group& group = *file.group;
    const size_t room = design_.group_rows - group.stripes[0].row_count;
    for (size_t leaf = 0; leaf < stripes.size(); ++leaf) {
      const Stripe taken = stripes[leaf].take(design_.layout.leaves[leaf], room);
      group.stripes[leaf].append(taken);
      group.size += taken.size();
      open_size_ += taken.size();
    }
    if (group.stripes[0].row_count == design_.group_rows || group.size >= design_.group_size) seal(file);
  }
}

void GroupWriter::seal(OpenFile& file) {
  if (file.group == nullptr) return;
  Group& group = *file.group;
  open_size_ -= std::exchange(group.size, 0) + kLeafOverhead * group.stripes.size();
  group.file = &file;
  group.unfinished = group.stripes.size();
  group.chunks.resize(group.unfinished);
  group.pages.resize(group.unfinished);
  const std::lock_guard lock(mutex_);
  for (size_t leaf = 0; leaf < group.unfinished; ++leaf) unclaimed_.emplace_back(&group, leaf);
  sealed_.push_back(std::move(file.group));
}

void GroupWriter::encode_sealed(Worker& worker) {
  std::unique_lock lock(mutex_);
  while (!unclaimed_.empty()) {
    const auto [group, leaf] = unclaimed_.front();
    unclaimed_.pop_front();
    lock.unlock();
    group->chunks[leaf] =
        writers_[worker.index].write(design_.layout.leaves[leaf], design_.options[design_.field_of_leaf[leaf]].codec,
                                     group->stripes[leaf].view(), group->pages[leaf]);
    lock.lock();
    if (--group->unfinished == 0 && !is_writing_) write_finished(lock);
  }
  // Workers wait for a slow disk, or else groups would pile up before it.
  written_.wait(lock, [this] { return !is_writing_ || sealed_.size() <= 2; });
}

void GroupWriter::write_finished(std::unique_lock<std::mutex>& lock) {
  is_writing_ = true;
  std::exception_ptr error;
  while (!error && !sealed_.empty() && sealed_.front()->unfinished == 0) {
    Group& group = *sealed_.front();
    lock.unlock();
    try {
      write_group(group);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    // A spare group keeps its largest buffers, which many files would multiply.
    if (!error && keeps_spares_) spare_.push_back(std::move(sealed_.front()));
    sealed_.pop_front();
    written_.notify_all();
  }
  is_writing_ = false;
  written_.notify_all();
  if (error) std::rethrow_exception(error);
}

void GroupWriter::write_group(Group& group) {
  for (size_t leaf = 0; leaf < group.chunks.size(); ++leaf) {
    group.chunks[leaf].offset = group.file->size;
    write_to(*group.file, group.pages[leaf]);
  }
  group.file->written.push_back({group.stripes[0].row_count, std::move(group.chunks)});
  for (StripeBuffer& stripe : group.stripes) stripe.clear();
}

void GroupWriter::write_to(OpenFile& file, Piece& bytes) {
  bytes.segments = {{0, file.name}};
  files_->write(bytes);
  file.size += std::exchange(bytes.size, 0);
}

void GroupWriter::finish() {
  for (auto& [name, file] : open_) seal(file);
  job_.run_tasks(std::min(unclaimed_.size(), job_.worker_count()), [this](Worker& worker, uint64_t) {
    worker.site = site_;
    encode_sealed(worker);
  });
  for (auto& [name, file] : std::exchange(open_, {})) {
    ByteWriter footer;
    write_footer({design_.schema, std::move(file.written)}, footer);
    Piece bytes;
    footer.view().copy(extend(bytes, footer.size()), footer.size());
    write_to(file, bytes);
  }
  files_->finish();
  spare_.clear();
  writers_.clear();
}

}  // namespace usql::rt::parquet

// In a piece, a stripe is its five sizes and then its bytes.
#include "runtime/formats/parquet/writer.h"

#include <array>

#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"

namespace usql::rt::parquet {
namespace {

// What a leaf of an open group costs before it holds anything, which counts where the data names many files.
constexpr uint64_t kLeafOverhead = 512;
constexpr size_t kShelfBufferSize = size_t{64} << 10;
// In place of a leaf: the group must first be fetched from the shelf.
constexpr size_t kShelved = SIZE_MAX;

// A smaller piece, or one that is half empty, is copied.
constexpr size_t kLeastKeptPiece = size_t{32} << 10;
// So are all where a worker has less room, since it must put a chunk together from kept ones.
constexpr uint64_t kLeastRoomToKeep = uint64_t{32} << 20;

using StripeSizes = std::array<uint64_t, 5>;

void put_stripe(const Stripe& stripe, ByteWriter& out) {
  out.put(StripeSizes{stripe.repetitions.size(), stripe.definitions.size(), stripe.values.size(), stripe.row_count,
                      stripe.value_count});
  for (const std::string_view part : {stripe.repetitions, stripe.definitions, stripe.values}) out.append(part);
}

}  // namespace

Design::Design(std::span<const Field> fields, std::vector<ColumnOptions> its_options, uint64_t most_rows,
               uint64_t most_bytes)
    : options(std::move(its_options)),
      schema(make_schema(fields, options)),
      layout(bind_fields(fields, schema)),
      group_rows(most_rows),
      group_size(most_bytes) {
  for (size_t field = 0; field < fields.size(); ++field) field_of_leaf.resize(layout.fields[field]->end_leaf, field);
}

void Splitter::split(const Design& design, const ColumnBatch& batch, Piece& piece) {
  design_ = &design;
  stripes_.resize(design.layout.leaves.size());
  ByteWriter out(std::move(piece.bytes), piece.size);
  for (size_t field = 0; field < design_->layout.fields.size(); ++field) {
    const Shape& shape = *design_->layout.fields[field];
    if (shape.parts.empty()) {
      split_flat(shape, batch.columns[field], batch.row_count, out);
      continue;
    }
    for (size_t row = 0; row < batch.row_count; ++row)
      split_nested(shape, batch.columns[field] + row * shape.type->size, 0);
    for (StripeBuffer& stripe : std::span(stripes_).first(shape.end_leaf).subspan(shape.first_leaf)) {
      stripe.row_count = batch.row_count;
      put_stripe(stripe.view(), out);
      stripe.clear();
    }
  }
  piece.size = out.size();
  piece.bytes = out.release();
}

void Splitter::add_values(size_t leaf, const char* values, size_t count, ByteWriter& out) const {
  const size_t field = design_->field_of_leaf[leaf];
  append_plain(design_->layout.leaves[leaf], field, design_->options[field].fidelity, values, count, out);
}

void Splitter::split_flat(const Shape& shape, const char* values, size_t count, ByteWriter& out) const {
  const size_t start = out.size();
  const size_t levels = shape.levels.definition != 0 ? count : 0;
  char* definitions = out.extend(sizeof(StripeSizes) + levels) + sizeof(StripeSizes);
  const size_t stride = shape.type->size;
  const size_t flag = shape.type->shape == TypeShape::kNullable ? shape.type->arguments[0]->size : 0;
  size_t present = count - levels;
  for (size_t row = 0; row < levels; ++row) {
    const char* value = values + row * stride;
    const bool is_present = flag != 0 ? value[flag] != 0 : load<const char*>(value) != nullptr;
    definitions[row] = static_cast<char>(is_present);
    present += static_cast<size_t>(is_present);
  }
  const size_t first_value = out.size();
  add_values(shape.first_leaf, values, count, out);
  store(out.data() + start, StripeSizes{0, levels, out.size() - first_value, count, present});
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
  add_values(shape.first_leaf, value, 1, stripes_[shape.first_leaf].values);
  ++stripes_[shape.first_leaf].value_count;
}

std::vector<Stripe> take_stripes(const Design& design, ByteReader& bytes) {
  std::vector<Stripe> stripes(design.layout.leaves.size());
  for (Stripe& stripe : stripes) {
    const auto sizes = load<StripeSizes>(bytes.take(sizeof(StripeSizes)));
    stripe = {bytes.view(sizes[0]), bytes.view(sizes[1]), bytes.view(sizes[2]), sizes[3], sizes[4]};
  }
  return stripes;
}

GroupWriter::GroupWriter(Job& job, uint32_t site, bool has_few_files, Destination* files)
    : job_(job), site_(site), lanes_(job.worker_count()), has_few_files_(has_few_files), files_(files) {}

ByteReader GroupWriter::begin_piece(Piece& piece) {
  const ByteReader bytes(piece.view());
  lent_ = nullptr;
  if (!has_few_files_ || job_.memory().work_limit() < kLeastRoomToKeep) return bytes;
  if (piece.size < std::max(kLeastKeptPiece, piece.bytes.capacity() / 2)) return bytes;
  // Groups let go of their parts under this lock.
  const std::lock_guard lock(mutex_);
  const auto free = std::ranges::find(loans_, 1, &std::shared_ptr<Buffer<>>::use_count);
  lent_ = free != loans_.end() ? *free : loans_.emplace_back(std::make_shared<Buffer<>>());
  std::swap(*lent_, piece.bytes);
  return bytes;
}

void GroupWriter::keep_part(PendingGroup& group, std::vector<Stripe> stripes) const {
  if (group.stripes[0].row_count != 0) {
    const auto copies = std::make_shared<std::vector<StripeBuffer>>(stripes.size());
    copies->swap(group.stripes);
    PendingGroup::Part& part = group.parts.emplace_back(PendingGroup::Part{copies});
    for (const StripeBuffer& copy : *copies) part.stripes.push_back(copy.view());
  }
  group.parts.push_back({lent_, std::move(stripes)});
}

void GroupWriter::append(OpenFile& file, std::span<Stripe> stripes, uint64_t most_rows) {
  const Design& design = file.design_;
  while (stripes[0].row_count != 0 && most_rows != 0) {
    if (file.group_ == nullptr) {
      const std::lock_guard lock(mutex_);
      if (spare_.empty()) spare_.push_back(std::make_unique<PendingGroup>());
      file.group_ = std::move(spare_.back());
      spare_.pop_back();
      file.group_->stripes.resize(stripes.size());
      open_size_ += kLeafOverhead * stripes.size();
    }
    PendingGroup& group = *file.group_;
    const size_t rows = std::min({design.group_rows - file.group_rows_, stripes[0].row_count, most_rows});
    std::vector<Stripe> kept;
    for (size_t leaf = 0; leaf < stripes.size(); ++leaf) {
      const Stripe taken = stripes[leaf].take(design.layout.leaves[leaf], rows);
      lent_ != nullptr ? kept.push_back(taken) : group.stripes[leaf].append(taken);
      for (uint64_t* total : {&group.size, &open_size_, &file.group_size_, &file.plain_size_}) *total += taken.size();
    }
    if (lent_ != nullptr) keep_part(group, std::move(kept));
    most_rows -= rows;
    file.row_count_ += rows;
    file.group_rows_ += rows;
    if (file.group_rows_ == design.group_rows || file.group_size_ >= design.group_size) seal(file);
  }
}

void GroupWriter::seal(OpenFile& file) {
  const uint64_t row_count = std::exchange(file.group_rows_, 0);
  file.group_size_ = 0;
  if (file.shelved_.size != 0) {
    // Many groups may be sealed at once, so each is fetched only when a worker is ready for it.
    shelve(file);
    flush_shelf();
    const std::lock_guard lock(mutex_);
    sealed_.push_back(std::make_unique<PendingGroup>(PendingGroup{
        .file = &file, .row_count = row_count, .shelved = std::exchange(file.shelved_, {}), .unfinished = 1}));
    unclaimed_.emplace_back(sealed_.back().get(), kShelved);
  }
  if (file.group_ == nullptr) return;
  PendingGroup& group = *file.group_;
  open_size_ -= std::exchange(group.size, 0) + kLeafOverhead * group.stripes.size();
  group.file = &file;
  group.row_count = row_count;
  const std::lock_guard lock(mutex_);
  offer_chunks(group, unclaimed_.end());
  sealed_.push_back(std::move(file.group_));
}

void GroupWriter::offer_chunks(PendingGroup& group, Claims::iterator place) {
  group.unfinished = group.stripes.size();
  group.chunks.resize(group.unfinished);
  group.pages.resize(group.unfinished);
  for (size_t leaf = 0; leaf < group.unfinished; ++leaf) place = ++unclaimed_.emplace(place, &group, leaf);
}

void GroupWriter::put_away(OpenFile& file, uint64_t least) { file.group_size_ >= least ? seal(file) : shelve(file); }

void GroupWriter::shelve(OpenFile& file) {
  const std::unique_ptr<PendingGroup> group = std::move(file.group_);
  if (group == nullptr) return;
  open_size_ -= group->size + kLeafOverhead * group->stripes.size();
  const size_t start = unwritten_.size();
  unwritten_.put(file.shelved_);
  for (const StripeBuffer& stripe : group->stripes) put_stripe(stripe.view(), unwritten_);
  file.shelved_ = {shelf_.written_bytes() + start, unwritten_.size() - start};
  if (unwritten_.size() >= kShelfBufferSize) flush_shelf();
}

void GroupWriter::flush_shelf() {
  if (unwritten_.size() != 0) shelf_.append(job_.memory().temp_dir(), std::array{unwritten_.view()});
  unwritten_.clear();
}

void GroupWriter::unshelve(PendingGroup& group) const {
  Piece bytes;
  std::vector<size_t> starts;
  for (Extent& next = group.shelved; next.size != 0; next = load<Extent>(bytes.bytes.data() + starts.back())) {
    starts.push_back(bytes.size);
    shelf_.read(next.offset, extend(bytes, next.size), next.size);
  }
  const Design& design = group.file->design_;
  group.stripes.resize(design.layout.leaves.size());
  for (; !starts.empty(); starts.pop_back()) {
    ByteReader reader(bytes.view().substr(starts.back() + sizeof(Extent)));
    for (size_t leaf = 0; const Stripe& stripe : take_stripes(design, reader)) group.stripes[leaf++].append(stripe);
  }
}

void GroupWriter::end(OpenFile& file) {
  seal(file);
  const std::lock_guard lock(mutex_);
  sealed_.push_back(std::make_unique<PendingGroup>(&file));
}

void GroupWriter::encode(Lane& lane, PendingGroup& group, size_t leaf) const {
  Stripe whole = group.stripes[leaf].view();
  if (!group.parts.empty()) {
    lane.whole.clear();
    for (const PendingGroup::Part& part : group.parts) lane.whole.append(part.stripes[leaf]);
    lane.whole.append(whole);
    whole = lane.whole.view();
  }
  const Design& design = group.file->design_;
  const Codec codec = design.options[design.field_of_leaf[leaf]].codec;
  group.chunks[leaf] = lane.writer.write(design.layout.leaves[leaf], codec, whole, group.pages[leaf]);
}

void GroupWriter::encode_sealed(Worker& worker) {
  // Workers wait for a slow disk, or else groups would pile up before it.
  std::unique_lock lock(mutex_);
  while (!unclaimed_.empty()) {
    const auto [group, leaf] = unclaimed_.front();
    unclaimed_.pop_front();
    lock.unlock();
    if (leaf == kShelved) {
      unshelve(*group);
      lock.lock();
      offer_chunks(*group, unclaimed_.begin());
      continue;
    }
    encode(lanes_[worker.index], *group, leaf);
    lock.lock();
    if (--group->unfinished != 0) continue;
    group->parts.clear();
    ++encoded_;
    if (!is_writing_) write_finished(lock);
    lock.unlock();
    if (files_ != nullptr) files_->catch_up(worker);
    lock.lock();
    written_.wait(lock, [this] { return !is_writing_ || encoded_ <= job_.worker_count(); });
  }
  written_.wait(lock, [this] { return !is_writing_ || sealed_.size() <= 2; });
}

void GroupWriter::write_finished(std::unique_lock<std::mutex>& lock) {
  is_writing_ = true;
  std::exception_ptr error;
  while (!error && !sealed_.empty() && sealed_.front()->unfinished == 0) {
    PendingGroup& group = *sealed_.front();
    lock.unlock();
    try {
      write_group(group);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    encoded_ -= !group.stripes.empty();
    if (!error && has_few_files_ && !group.stripes.empty()) spare_.push_back(std::move(sealed_.front()));
    sealed_.pop_front();
    written_.notify_all();
  }
  is_writing_ = false;
  written_.notify_all();
  if (error) std::rethrow_exception(error);
}

void GroupWriter::write_group(PendingGroup& group) {
  OpenFile& file = *group.file;
  const auto write = [&file](Piece& bytes) {
    file.write(bytes);
    file.size_ += std::exchange(bytes.size, 0);
  };
  if (group.stripes.empty()) {
    ByteWriter footer;
    write_footer({file.design_.schema, std::move(file.written_)}, footer);
    Piece bytes;
    footer.view().copy(extend(bytes, footer.size()), footer.size());
    write(bytes);
    return file.close(file.size_);
  }
  for (size_t leaf = 0; leaf < group.chunks.size(); ++leaf) {
    group.chunks[leaf].offset = file.size_;
    write(group.pages[leaf]);
  }
  file.written_.push_back({group.row_count, std::move(group.chunks)});
  for (StripeBuffer& stripe : group.stripes) stripe.clear();
}

void GroupWriter::finish() {
  job_.run_tasks(std::min(unclaimed_.size(), job_.worker_count()), [this](Worker& worker, uint64_t) {
    worker.site = site_;
    encode_sealed(worker);
  });
  std::unique_lock lock(mutex_);
  write_finished(lock);
  spare_.clear();
  lanes_.clear();
  loans_.clear();
  lent_ = nullptr;
}

}  // namespace usql::rt::parquet

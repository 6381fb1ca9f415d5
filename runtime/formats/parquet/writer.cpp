#include "runtime/formats/parquet/writer.h"

#include "runtime/job/job.h"

namespace usql::rt::parquet {
namespace {

// What a leaf of an open group costs before it holds anything, which counts where the data names many files.
constexpr uint64_t kLeafOverhead = 512;
// In place of a leaf: the group must first be fetched from the shelf.
constexpr size_t kShelved = SIZE_MAX;

// A smaller piece, or one that is half empty, is copied.
constexpr size_t kLeastKeptPiece = size_t{32} << 10;
// So are all where a worker has less room, since it must put a chunk together from kept ones.
constexpr uint64_t kLeastRoomToKeep = uint64_t{32} << 20;

}  // namespace

GroupWriter::GroupWriter(Job& job, uint32_t site, bool has_few_files, Destination* files)
    : job_(job),
      site_(site),
      lanes_(job.worker_count()),
      has_few_files_(has_few_files),
      files_(files),
      shelf_(job.memory().temp_dir()) {}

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
  if (!file.shelved_.empty()) {
    // Many groups may be sealed at once, so each is fetched only when a worker is ready for it.
    shelve(file);
    shelf_.flush();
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
  file.shelved_ = shelf_.put(file.shelved_, group->stripes);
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
      group->stripes.resize(group->file->design_.layout.leaves.size());
      shelf_.fetch(group->shelved, group->stripes);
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

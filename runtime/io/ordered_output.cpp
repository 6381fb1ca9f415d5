// The window of an ordered output.
#include "runtime/io/ordered_output.h"

#include "runtime/job/job.h"

namespace usql::rt {
namespace {

// Enough for a task of a sort, whose rows come all at once, or for a row group of Parquet.
constexpr uint64_t kWindowPerWorker = uint64_t{16} << 20;

// A relayed piece is all that its task gives.
bool is_last_of_task(const Piece& piece, bool ends_task) { return ends_task || piece.is_relayed; }

}  // namespace

OrderedOutput::OrderedOutput(Job& job, std::unique_ptr<Destination> destination)
    : destination_(std::move(destination)),
      byte_limit_(std::min(kWindowPerWorker * job.worker_count(), 2 * job.memory().output_limit() + 1)),
      task_limit_(2 * job.worker_count()) {}

template <class Condition>
void OrderedOutput::help_until(Worker& worker, std::unique_lock<std::mutex>& lock, Condition may_go_on) {
  while (!may_go_on()) {
    lock.unlock();
    written_->catch_up(worker);
    lock.lock();
    if (!may_go_on()) moved_.wait(lock);
  }
}

void OrderedOutput::end_phase(Worker& worker) {
  std::unique_lock lock(mutex_);
  help_until(worker, lock, [&] { return due_task_ >= worker.task || failed_task_ < worker.task; });
  if (failed_task_ < worker.task) return;
  lock.unlock();
  written_->catch_up(worker);
}

void OrderedOutput::hand_over(Worker& worker, Piece& piece, bool ends_task) {
  const bool has_rows = piece.size != 0;
  if (!has_rows && !ends_task) return;
  if (!piece.is_relayed) count_bytes(worker, piece.size);
  if (has_rows) written_->prepare(worker, piece);

  std::unique_lock lock(mutex_);
  help_until(worker, lock, [&] {
    const bool has_room = parked_bytes_ < byte_limit_ && parked_tasks_ < task_limit_;
    return !has_rows || has_room || (worker.task == due_task_ && !is_writing_) || failed_task_ < worker.task;
  });
  if (failed_task_ < worker.task) throw Cancelled{};
  parked_bytes_ += piece.bytes.capacity() * has_rows;
  parked_tasks_ += has_rows && is_last_of_task(piece, ends_task);
  parked_.emplace(worker.task, Parked{has_rows ? std::exchange(piece, {}) : Piece{}, ends_task});
  if (!is_writing_) write_due(lock);
  if (has_rows && !spare_.empty()) {
    piece = std::move(spare_.back());
    spare_.pop_back();
  }
  lock.unlock();
  written_->catch_up(worker);
}

void OrderedOutput::write_due(std::unique_lock<std::mutex>& lock) {
  is_writing_ = true;
  while (!parked_.empty() && parked_.begin()->first == due_task_) {
    auto [piece, ends_task] = std::move(parked_.extract(parked_.begin()).mapped());
    if (piece.size != 0) {
      const size_t room = piece.bytes.capacity();
      lock.unlock();
      written_->write(piece);
      lock.lock();
      parked_bytes_ -= room;
      parked_tasks_ -= is_last_of_task(piece, ends_task);
      piece.size = 0;
      piece.segments.clear();
      spare_.push_back(std::move(piece));
      moved_.notify_all();
    }
    due_task_ += ends_task;
  }
  is_writing_ = false;
  moved_.notify_all();
}

void OrderedOutput::cancel_after(uint64_t task) {
  const std::lock_guard lock(mutex_);
  failed_task_ = task;
  moved_.notify_all();
}

Pipeline* OrderedOutput::close() {
  written_->finish();
  spare_.clear();
  return nullptr;
}

}  // namespace usql::rt

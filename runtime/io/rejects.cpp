// The rejects file is CSV with a header, and is committed with the job's other outputs.
#include "runtime/io/rejects.h"

#include "runtime/job/job.h"

namespace usql::rt {
namespace {

constexpr size_t kPieceSize = size_t{256} << 10;

std::string quoted(std::string_view text) {
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace

Rejects::Rejects(Job& job) : job_(job) {
  if (job.options().rejects.empty()) return;
  output_ = std::make_unique<OrderedOutput>(
      job, open_single_file(job, job.options().rejects, {}, "\"file\",\"line\",\"reason\",\"text\"\r\n"));
  pieces_.resize(job.worker_count());
}

void Rejects::count(uint64_t dropped_rows, uint64_t nulled_cells) {
  if (dropped_rows != 0) dropped_rows_ += dropped_rows;
  if (nulled_cells != 0) nulled_cells_ += nulled_cells;
}

void Rejects::keep(Worker& worker, std::string_view path, uint64_t line, std::string_view reason,
                   std::string_view text) {
  const std::string row = concat(quoted(path), ',', line, ',', quoted(reason), ',', quoted(text), "\r\n");
  Piece& piece = pieces_[worker.index];
  piece.size += row.copy(piece.bytes.reserve(piece.size + row.size(), piece.size) + piece.size, row.size());
  if (piece.size >= kPieceSize) output_->hand_over(worker, piece, false);
}

void Rejects::print_summary() const {
  if (dropped_rows_ == 0 && nulled_cells_ == 0) return;
  print_message(concat(job_.place(0), ": warning: silent : true dropped ", counted(dropped_rows_, "row"),
                       " and nulled ", counted(nulled_cells_, "cell"),
                       are_kept() ? "; see " + printable(job_.options().rejects) : "; --rejects FILE keeps them"));
}

void Rejects::begin_phase() {
  if (are_kept()) output_->begin_phase();
}

void Rejects::end_task(Worker& worker) {
  if (are_kept()) output_->hand_over(worker, pieces_[worker.index], true);
}

void Rejects::cancel_after(uint64_t task) {
  if (are_kept()) output_->cancel_after(task);
}

Pipeline* Rejects::close() { return are_kept() ? output_->close() : nullptr; }

}  // namespace usql::rt

// A source whose files are cut into morsels, which workers read in parallel.
#pragma once

#include <functional>

#include "runtime/io/input.h"
#include "runtime/job/role.h"
#include "runtime/job/stage.h"
#include "runtime/job/threads.h"

namespace usql::rt {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// What each morsel of a file tells the next.
struct alignas(64) Handover : Seam {
  Turn turn;
  uint64_t line = 1;  // Of `next_row`; kept only for --rejects.
  // Set where the morsel before is another task's. The reader then guesses, and the guess is checked after the stage.
  Seam* guess = nullptr;

  void start_by_guess(uint64_t row, int64_t its_depth) {
    static_cast<Seam&>(*this) =
        *std::exchange(guess, nullptr) = {.next_row = row, .depth = its_depth, .is_known = true};
  }
};

// Whatever becomes of a morsel or a batch, its successor gets its turn.
class HandoverGuard {
 public:
  HandoverGuard(Handover& handover, uint64_t number) : handover_(&handover), number_(static_cast<uint32_t>(number)) {}
  ~HandoverGuard() {
    if (handover_ == nullptr) return;
    wait();
    handover_->has_failed = true;
    pass();
  }

  void wait() const { handover_->turn.wait(number_); }
  void pass() { std::exchange(handover_, nullptr)->turn.pass(); }

 private:
  Handover* handover_;
  uint32_t number_;
};

// One worker's part in a scan.
class MorselReader {
 public:
  virtual ~MorselReader() = default;

  // Reads one morsel of a file, from `shared` if several workers read one stream. Returns whether there may be more.
  virtual bool read_morsel(const InputFile& file, Input* shared, uint64_t number, Handover& handover) = 0;
};

// Unless `can_cut_for_tasks`, the tasks of a cluster get whole files.
void add_morsel_scan(Job& job, std::vector<InputFile> files, Encoding encoding, Pipeline& pipeline,
                     bool can_cut_for_tasks, std::function<std::unique_ptr<MorselReader>(Worker&)> make_reader);

}  // namespace usql::rt

// A source whose files are cut into morsels, which workers read in parallel.
#pragma once

#include <functional>

#include "runtime/io/input.h"
#include "runtime/job/stage.h"
#include "runtime/job/threads.h"

namespace usql::rt {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// What each morsel of a file tells the next.
struct alignas(64) Handover {
  Turn turn;
  uint64_t next_row = 0;
  uint64_t lines_to_skip = 0;
  uint64_t line = 1;  // Of `next_row`; kept only for --rejects.
  int64_t depth = 0;  // Of the arrays around `next_row`, in JSON.
  bool has_failed = false;
};

// Whatever becomes of a morsel, its successor gets its turn.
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

void add_morsel_scan(Job& job, std::vector<InputFile> files, Encoding encoding, Pipeline& pipeline,
                     std::function<std::unique_ptr<MorselReader>(Worker&)> make_reader);

}  // namespace usql::rt

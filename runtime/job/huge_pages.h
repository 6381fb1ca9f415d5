// Huge pages, for as long as they pay. They are ten times quicker than small ones on most machines, but five times
// slower in a virtual machine whose host takes back its free huge pages, or where memory must first be compacted.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace usql::rt {

inline constexpr size_t kHugePage = size_t{2} << 20;

inline char* first_huge_page(void* mapping) {
  return static_cast<char*>(mapping) + (-reinterpret_cast<uintptr_t>(mapping) & (kHugePage - 1));
}

// For kHugePage bytes. A plain fault takes no lock of the whole process; if it gets a huge page, nothing is left to do.
inline bool populate(char* page) {
  *static_cast<volatile char*>(page) = 0;
  return madvise(page, kHugePage, MADV_POPULATE_WRITE) == 0;
}

// An account of the time that they have saved. While it is overdrawn, small pages are used, and pay a little into it.
class HugePageTrials {
 public:
  static HugePageTrials& of_this_thread() {
    thread_local HugePageTrials trials;
    return trials;
  }

  // Asked once for each kHugePage bytes.
  bool is_due() {
    if (saved_.count() >= 0) return true;
    saved_ += kAllowance;
    return false;
  }

  // `supply` returns whether it could.
  template <class Supply>
  void time(const Supply& supply) {
    const auto start = std::chrono::steady_clock::now();
    const std::chrono::nanoseconds gain = supply() ? kCostOfSmallPages : -kCostOfSmallPages;
    saved_ = std::min(saved_ + gain - (std::chrono::steady_clock::now() - start), kMostSaved);
  }

 private:
  static constexpr std::chrono::nanoseconds kCostOfSmallPages = std::chrono::milliseconds(1);
  static constexpr std::chrono::nanoseconds kAllowance = kCostOfSmallPages / 50;
  static constexpr std::chrono::nanoseconds kMostSaved = 6 * kCostOfSmallPages;

  std::chrono::nanoseconds saved_{};
};

}  // namespace usql::rt

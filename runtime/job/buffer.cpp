#include "runtime/job/buffer.h"

#include <sys/mman.h>

#include <new>

#include "runtime/job/huge_pages.h"

namespace usql::rt {

void* allocate_buffer(size_t size, size_t used) {
  constexpr size_t kCacheLine = 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, size >= kHugePage ? kHugePage : kCacheLine, size) != 0) throw std::bad_alloc();
  for (size_t page = 0; page < used / kHugePage; ++page) touch_ahead(static_cast<char*>(memory) + page * kHugePage);
  return memory;
}

void touch_ahead(char* page) {
  HugePageTrials& trials = HugePageTrials::of_this_thread();
  if (trials.is_due()) trials.time([page] { return madvise(page, kHugePage, MADV_HUGEPAGE) == 0 && populate(page); });
}

}  // namespace usql::rt

#include "runtime/job/buffer.h"

#include <sys/mman.h>

#include <new>

#include "runtime/job/huge_pages.h"

namespace usql::rt {

void* allocate_buffer(size_t size, size_t used) {
  constexpr size_t kCacheLine = 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, used >= kHugePage ? kHugePage : kCacheLine, size) != 0) throw std::bad_alloc();
  HugePageTrials& trials = HugePageTrials::of_this_thread();
  for (char* page = static_cast<char*>(memory); used >= kHugePage; used -= kHugePage, page += kHugePage) {
    if (trials.is_due()) trials.time([page] { return madvise(page, kHugePage, MADV_HUGEPAGE) == 0 && populate(page); });
  }
  return memory;
}

}  // namespace usql::rt

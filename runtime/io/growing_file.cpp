#include "runtime/io/growing_file.h"

#include <fcntl.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "runtime/job/errors.h"
#include "runtime/job/huge_pages.h"

namespace usql::rt {

uint64_t GrowingFile::extend(uint64_t count) {
  expect_size(size_ += count);
  return size_ - count;
}

void GrowingFile::expect_size(uint64_t size) {
  thread_local HugePageTrials trials;
  const std::atomic_ref supplied(supplied_);
  for (uint64_t start = supplied; is_in_memory_ && start < size; start = supplied) {
    // The first pages are small, since most files are.
    if (supplied.compare_exchange_strong(start, start + kHugePage) && start != 0 && trials.is_due())
      trials.time([&] { return supply_huge_page(start); });
  }
}

void GrowingFile::append(std::string_view bytes) {
  if (!file_.try_write_at(extend(bytes.size()), {&bytes, 1})) fail_on_file(file_.path(), "write");
}

void GrowingFile::trim() const {
  if (supplied_ > kHugePage && ftruncate(file_.descriptor(), static_cast<off_t>(size_)) != 0)
    fail_on_file(file_.path(), "write");
}

// MADV_COLLAPSE wants an aligned mapping of a range that lies within the file, and has at least one page.
bool GrowingFile::supply_huge_page(uint64_t start) const {
  const auto offset = static_cast<off_t>(start);
  if (fallocate(file_.descriptor(), 0, offset + static_cast<off_t>(kHugePage) - 1, 1) != 0) return false;
  void* const room = mmap(nullptr, 2 * kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return false;
  void* const page =
      mmap(first_huge_page(room), kHugePage, PROT_READ, MAP_SHARED | MAP_FIXED, file_.descriptor(), offset);
  const bool is_supplied = page != MAP_FAILED && madvise(page, kHugePage, MADV_COLLAPSE) == 0;
  munmap(room, 2 * kHugePage);
  return is_supplied;
}

}  // namespace usql::rt

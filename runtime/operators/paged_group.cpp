// Writes and reads the pages of a group.
#include "runtime/operators/paged_group.h"

namespace usql::rt {
namespace {

constexpr size_t kPageSize = size_t{64} << 10;

}  // namespace

void PagedGroup::add(Worker& worker, uint64_t first_row, SortedRecords rows) {
  std::string page;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    for (page.clear(); end < rows.size() && page.size() < kPageSize; ++end) page += block_of(rows[end]);
    const Block block = page;
    const Extent extent = Extent::write(worker, {&block, 1}, static_cast<uint32_t>(end - begin));
    const std::lock_guard lock(mutex_);
    pages_[first_row + begin] = extent;
  }
}

const Record* PageReader::fetch(uint64_t row) {
  const auto found =
      std::ranges::find_if(frames_, [row](const Frame& frame) { return row - frame.first_row < frame.rows.size(); });
  Frame& frame = found != frames_.end() ? *found : load(row);
  frame.last_use = ++clock_;
  return frame.rows[row - frame.first_row];
}

PageReader::Frame& PageReader::load(uint64_t row) {
  Frame& frame = *std::ranges::min_element(frames_, {}, &Frame::last_use);
  const auto& [first_row, extent] = group_.page_of(row);
  frame.first_row = first_row;
  frame.rows.clear();
  for_each_record(extent.read(frame.bytes), [&frame](const Record* record) { frame.rows.push_back(record); });
  return frame;
}

void PagedGroup::release(Worker& worker) {
  for (const auto& [first_row, extent] : std::exchange(pages_, {})) extent.release(worker);
}

const Record* usql_group_fetch(PageReader* reader, uint64_t index) { return reader->fetch(index); }

}  // namespace usql::rt

#include "runtime/cluster/member.h"

#include "stdlib/core/chance.h"

namespace usql::rt::cluster {
namespace {

Member* starting_member = nullptr;

[[noreturn]] void fail_to_agree() {
  fail(
      "the job starts differently in a task than it did when it was submitted; does the code-behind of a DECLARE read "
      "the clock or the machine?");
}

}  // namespace

Schedule Member::start(Job& job) {
  starting_member = this;
  is_starting_ = true;
  chance_filter = settle_chance;
  job.start();
  chance_filter = nullptr;
  const std::vector<SourceSize> sizes = settle([&job] {
    std::vector<SourceSize> found;
    for (Source* source : job.sources()) {
      job.begin_operator(source->operator_site());
      found.push_back({source->estimate(), source->work(), source->passing()});
    }
    return found;
  });
  is_starting_ = false;
  if (findings_used_ != submission_.findings.size() || chances_used_ != submission_.chances.size()) fail_to_agree();
  return job.program().single_worker != 0 ? Schedule{} : make_schedule(job, sizes);
}

std::string Member::settle_bytes(const std::function<std::string()>& find) {
  if (!is_starting_) return find();
  if (kind() == Kind::kSubmitter) {
    // The tasks will not call `find`, so what it draws is not for them.
    const auto filter = std::exchange(chance_filter, nullptr);
    submission_.findings.push_back(find());
    chance_filter = filter;
  }
  if (findings_used_ == submission_.findings.size()) fail_to_agree();
  return submission_.findings[findings_used_++];
}

uint64_t Member::settle_chance(uint64_t fresh) noexcept {
  Member& self = *starting_member;
  std::vector<uint64_t>& chances = self.submission_.chances;
  if (self.kind() == Kind::kSubmitter) chances.push_back(fresh);
  const size_t index = self.chances_used_++;
  return index < chances.size() ? chances[index] : fresh;
}

}  // namespace usql::rt::cluster

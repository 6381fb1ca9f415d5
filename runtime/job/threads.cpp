// Threads on POSIX, since std::thread cannot choose a stack size.
#include "runtime/job/threads.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "runtime/job/crash.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

constexpr size_t kStackSize = size_t{64} << 20;
// About as long as a morsel takes to read and index.
constexpr int kSpinsBeforeSleep = 2000;

}  // namespace

Thread::Thread(std::function<void()> body) : body_(std::move(body)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackSize);
  const auto enter = [](void* self) -> void* {
    with_signal_stack(static_cast<Thread*>(self)->body_);
    return nullptr;
  };
  const int error = pthread_create(&handle_, &attributes, enter, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) fail("cannot start a thread: ", std::strerror(error), "; try fewer --threads");
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

ThreadPool::~ThreadPool() {
  body_ = nullptr;
  for (Member& member : members_) member.rounds.pass();
  members_.clear();
}

void ThreadPool::run(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1) return body(0);
  while (members_.size() + 1 < count) members_.emplace_back();
  for (size_t index = 1; index < count; ++index) {
    Member& member = members_[index - 1];
    if (!member.thread) member.thread.emplace([this, index, &member] { serve(index, member.rounds); });
  }
  body_ = &body;
  count_ = count;
  wake_after(0);
  body(0);
  finished_.wait(started_ += static_cast<uint32_t>(count - 1));
}

// Each thread wakes two more, so that many start in the time of a few.
void ThreadPool::wake_after(size_t index) {
  for (size_t next = 2 * index + 1; next < std::min(2 * index + 3, count_); ++next) members_[next - 1].rounds.pass();
}

void ThreadPool::serve(size_t index, Turn& rounds) {
  for (uint32_t round = 1;; ++round) {
    rounds.wait(round);
    if (body_ == nullptr) return;
    wake_after(index);
    (*body_)(index);
    finished_.pass();
  }
}

void Turn::wait(uint32_t number) {
  for (int spin = 0; spin < kSpinsBeforeSleep; ++spin) {
    if (current_.load(std::memory_order_acquire) == number) return;
    __builtin_ia32_pause();
  }
  ++sleepers_;
  // Each sleeper listens on one bit, so that a pass wakes the next in line and few others.
  for (uint32_t seen = current_; seen != number; seen = current_) {
    syscall(SYS_futex, &current_, FUTEX_WAIT_BITSET_PRIVATE, seen, nullptr, nullptr, 1U << number % 32);
  }
  --sleepers_;
}

void Turn::pass() {
  const uint32_t next = ++current_;
  if (sleepers_ != 0)
    syscall(SYS_futex, &current_, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, nullptr, nullptr, 1U << next % 32);
}

}  // namespace usql::rt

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
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  threads_.clear();
}

void ThreadPool::run(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1) return body(0);
  while (threads_.size() + 1 < count) {
    threads_.emplace_back([this, index = threads_.size() + 1, round = round_] { serve(index, round); });
  }
  std::unique_lock lock(mutex_);
  body_ = &body;
  count_ = count;
  running_ = count - 1;
  ++round_;
  lock.unlock();
  started_.notify_all();
  body(0);
  lock.lock();
  finished_.wait(lock, [this] { return running_ == 0; });
}

void ThreadPool::serve(size_t index, uint64_t round) {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return stopping_ || (round_ != round && index < count_); });
    if (stopping_) return;
    round = round_;
    lock.unlock();
    (*body_)(index);
    lock.lock();
    if (--running_ == 0) finished_.notify_one();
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

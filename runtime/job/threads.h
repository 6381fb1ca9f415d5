// Threads with large stacks, a pool of them, and a way to take turns.
#pragma once

#include <pthread.h>

#include <atomic>
#include <deque>
#include <functional>
#include <optional>

namespace usql::rt {

// Joins when destroyed. The stack has room for hundreds of stages that stream into one another.
class Thread {
 public:
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  ~Thread();

 private:
  std::function<void()> body_;
  pthread_t handle_{};
};

// Lets numbered tasks through one at a time, in order. A wait spins for some microseconds, and then sleeps.
class Turn {
 public:
  void start_at(uint32_t number) { current_ = number; }
  void wait(uint32_t number);
  void pass();

 private:
  std::atomic<uint32_t> current_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

// Threads start when first needed, so a small job has none.
class ThreadPool {
 public:
  ~ThreadPool();

  // Calls `body`, which does not throw, with each index below `count` at once. The caller takes index 0.
  void run(size_t count, const std::function<void(size_t)>& body);

 private:
  struct alignas(64) Member {
    Turn rounds;
    std::optional<Thread> thread;
  };

  void serve(size_t index, Turn& rounds);
  void wake_after(size_t index);

  const std::function<void(size_t)>* body_ = nullptr;  // Null once the threads are to end.
  size_t count_ = 0;
  uint32_t started_ = 0;
  Turn finished_;
  std::deque<Member> members_;  // From index 1.
};

}  // namespace usql::rt

// Threads with large stacks, a pool of them, and a way to take turns.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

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

// Threads start when first needed, so a small job has none.
class ThreadPool {
 public:
  ~ThreadPool();

  // Calls `body`, which does not throw, with each index below `count` at once. The caller takes index 0.
  void run(size_t count, const std::function<void(size_t)>& body);

 private:
  void serve(size_t index, uint64_t round);

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const std::function<void(size_t)>* body_ = nullptr;
  uint64_t round_ = 0;
  size_t count_ = 0;
  size_t running_ = 0;
  bool stopping_ = false;
  std::deque<Thread> threads_;
};

// Lets numbered tasks through one at a time, in order. Waits are expected to last microseconds.
class Turn {
 public:
  void start_at(uint32_t number) { current_ = number; }
  void wait(uint32_t number);
  void pass();

 private:
  std::atomic<uint32_t> current_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

}  // namespace usql::rt

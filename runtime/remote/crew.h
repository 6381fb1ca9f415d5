// Threads that wait on the network, so that the job's workers need not.
#pragma once

#include <condition_variable>
#include <mutex>

#include "runtime/job/threads.h"

namespace usql::rt::remote {

// Threads start as chores pile up. Destroying it drops the chores that have not begun, and waits for the others.
class Crew {
 public:
  // It does not throw.
  using Chore = std::function<void()>;

  explicit Crew(size_t most_threads) : most_threads_(most_threads) {}
  ~Crew();

  void add(Chore chore, bool is_urgent = false);
  // Waits until no more than `count` chores are unfinished.
  void wait_for_fewer(size_t count);

 private:
  void serve();

  size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable finished_;
  std::deque<Chore> chores_;
  size_t unfinished_ = 0;
  bool is_stopping_ = false;
  std::deque<Thread> threads_;
};

}  // namespace usql::rt::remote

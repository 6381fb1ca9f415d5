#include "runtime/remote/crew.h"

#include <utility>

namespace usql::rt::remote {

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  added_.notify_all();
  threads_.clear();
}

void Crew::add(Chore chore, bool is_urgent) {
  const std::lock_guard lock(mutex_);
  if (threads_.size() < std::min(unfinished_ + 1, most_threads_)) threads_.emplace_back([this] { serve(); });
  chores_.insert(is_urgent ? chores_.begin() : chores_.end(), std::move(chore));
  ++unfinished_;
  added_.notify_one();
}

void Crew::wait_for_fewer(size_t count) {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return unfinished_ <= count; });
}

void Crew::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    added_.wait(lock, [this] { return is_stopping_ || !chores_.empty(); });
    if (is_stopping_) return;
    Chore chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    std::exchange(chore, nullptr)();
    lock.lock();
    --unfinished_;
    finished_.notify_all();
  }
}

}  // namespace usql::rt::remote

#include "actors/core/threads.hpp"

#include <limits>
#include <utility>

#include "base/process/signals.hpp"

namespace rlrun::detail {

void Threads::post(Action job) {
  const std::lock_guard lock(mutex_);
  if (jobs_.size() + busy_ >= threads_ && threads_ < most_) {
    try {
      start_thread(name_, [self = shared_from_this()] { self->run(); }).detach();
      ++threads_;
    } catch (const std::exception&) {
      if (threads_ == 0 || most_ == std::numeric_limits<std::size_t>::max()) throw;
    }
  }
  jobs_.push_back(std::move(job));
  wake_.notify_one();
}

void Threads::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  wake_.notify_all();
}

void Threads::run() {
  for (std::unique_lock lock(mutex_);; --busy_) {
    wake_.wait(lock, [&] { return is_closed_ || !jobs_.empty(); });
    if (jobs_.empty()) {
      --threads_;
      return;
    }
    Action job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
  }
}

}  // namespace rlrun::detail

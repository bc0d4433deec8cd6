#include "runtime/link/loop.hpp"

#include <rlrun/errors.hpp>

#include "base/process/signals.hpp"

namespace rlrun::link {
namespace {

constexpr std::chrono::milliseconds kTick{1};
/// How often the background I/O thread wakes while other threads are busy reading the connections.
/// Each wake-up takes a core from a busy thread, so this is longer than the normal 1 ms interval,
/// which would slow one call in a hundred.
constexpr std::chrono::milliseconds kBusyTick{4};
constexpr std::uint64_t kBusySteps = 100;

}  // namespace

void Loop::start_io_thread() {
  io_thread_ = start_quiet_thread("rlrun-io", [this] { run_io_thread(); });
}

void Loop::stop_io_thread() {
  if (!io_thread_.joinable()) return;
  {
    const Lock held = lock();
    io_state_ = IoThread::stopping;
    network_.interrupt();
    io_wake_.notify_one();
  }
  io_thread_.join();
}

void Loop::retire() {
  stop_io_thread();
  Lock held = lock();
  if (reading_ || followers_ > 0) return;
  network_.close_all();
  step(held, steady_now());
  network_.abandon();
}

void Loop::after_fork(bool in_child) {
  if (in_child) {
    is_forked_copy_ = true;
    network_.abandon();
  }
  mutex_.unlock();
}

void Loop::refuse_forked_copy() {
  throw Error(
      "a forked child cannot use rlrun, since the links are its parent's; use an actor or a task "
      "instead, or exec a program");
}

void Loop::notify() {
  if (reading_) network_.interrupt();
  if (followers_ > 0) followers_wake_.notify_all();
}

void Loop::step(Lock& lock, TimePoint deadline) {
  if (reading_) {
    ++followers_;
    if (deadline == kNever) {
      followers_wake_.wait(lock);
    } else {
      followers_wake_.wait_for(lock, deadline - steady_now());
    }
    --followers_;
    return;
  }
  reading_ = true;
  network_.turn(lock, deadline, Network::Waiting::spin_first);
  reading_ = false;
  ++steps_;
  if (followers_ > 0) followers_wake_.notify_all();
  if (io_state_ == IoThread::dormant) {
    io_state_ = IoThread::watching;
    io_wake_.notify_one();
  }
}

void Loop::run_io_thread() {
  Lock held = lock();
  std::uint64_t steps_seen = steps_;
  while (io_state_ != IoThread::stopping) {
    const std::uint64_t steps = steps_ - std::exchange(steps_seen, steps_);
    if (steps > 0 || (!reading_ && followers_ > 0)) {
      io_wake_.wait_for(held, steps < kBusySteps ? kTick : kBusyTick);
    } else if (reading_) {
      // Another thread has been blocked reading the links since the last check. Sleep without a
      // timeout until it returns, so that an idle process uses no CPU.
      io_state_ = IoThread::dormant;
      io_wake_.wait(held, [&] { return io_state_ != IoThread::dormant; });
    } else {
      reading_ = true;
      network_.turn(held, kNever, Network::Waiting::sleep);
      reading_ = false;
      if (followers_ > 0) followers_wake_.notify_all();
      // Release the lock briefly: under constant traffic, other threads have no other chance to
      // take it.
      held.unlock();
      held.lock();
    }
  }
}

wire::Kept<wire::Message> Loop::ask(RpcClient& service, const RpcClient::Build& build,
                                    TimePoint deadline) {
  const auto answer = std::make_shared<wire::Kept<wire::Message>>();
  Lock held = lock();
  service.ask(build, [answer](wire::Reader message) { *answer = wire::keep(message); });
  block(held, deadline, [&] { return *answer != nullptr; });
  if (*answer && (*answer)->isFailure()) wire::read((*answer)->getFailure()).raise();
  return *answer;
}

}  // namespace rlrun::link

#include "rl/common/waiting.hpp"

#include <unistd.h>

#include "base/process/signals.hpp"
#include "base/process/stop_notice.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::seconds kLeastStopGrace{20};

}  // namespace

bool poll_until(const std::stop_token& done, const std::function<bool()>& holds,
                Duration interval) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any wake;
  while (!done.stop_requested() && !holds()) {
    wake.wait_for(lock, done, interval, [] { return false; });
  }
  return !done.stop_requested();
}

StopWatcher::StopWatcher(const Session& session, Action on_stop, Duration grace)
    : request_(session.stopping()) {
  shared_->on_stop = std::move(on_stop);
  request_.on_ready([&session, shared = shared_, grace](const Ref<void>& /*request*/) {
    const std::lock_guard lock(shared->mutex);
    if (!shared->on_stop || !session.stop_requested()) return;
    sleep(grace).on_ready([shared](const Ref<void>& /*slept*/) {
      const std::lock_guard again(shared->mutex);
      if (shared->on_stop) shared->on_stop();
    });
  });
}

StopWatcher::~StopWatcher() {
  const std::lock_guard lock(shared_->mutex);
  shared_->on_stop = nullptr;
  request_.cancel();
}

StopDeadline::StopDeadline(std::function<int()> give_up)
    : give_up_(std::move(give_up)), thread_([this](const std::stop_token& done) { watch(done); }) {}

void StopDeadline::note_lap() {
  const std::lock_guard lock(mutex_);
  longest_lap_ = std::max(longest_lap_, steady_now() - lap_start_);
  lap_start_ = steady_now();
}

void StopDeadline::set_writing(bool is_writing) {
  const std::lock_guard lock(mutex_);
  is_writing_ = is_writing;
}

void StopDeadline::watch(const std::stop_token& done) {
  const StopNotice& notice = StopNotice::inherited();
  // Check for a stop request without calling `Session::stop_requested`. Once that has returned
  // true, the run is reported as stopped early, even if it goes on to finish all its steps.
  const auto is_for_requeue = [&] { return notice.has(StopNotice::Flag::posted); };
  if (!poll_until(done, [&] { return job_signal() != 0 || is_for_requeue(); })) return;
  TimePoint since = steady_now();
  const auto is_over = [&] {
    const std::lock_guard lock(mutex_);
    if (is_writing_) since = steady_now();
    return steady_now() - since > std::max<Duration>(3 * longest_lap_, kLeastStopGrace);
  };
  if (!poll_until(done, is_over)) return;
  const int status = give_up_();
  if (is_for_requeue()) notice.raise(StopNotice::Flag::stopped);
  _exit(is_for_requeue() ? kStoppedForRequeue : status);
}

}  // namespace rlrun::rl

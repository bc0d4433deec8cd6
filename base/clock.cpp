#include "base/clock.hpp"

#include <pthread.h>

#include <mutex>
#include <thread>

#include "base/process/signals.hpp"

namespace rlrun {
namespace {

constexpr Duration kLongestTick = std::chrono::milliseconds(250);

std::atomic<bool> is_ticking = false;

/// Runs the thread that detects when this process was paused. The thread takes no lock, so a
/// process that has no other thread may still fork.
[[noreturn]] void tick_every(Duration period) {
  detail::Pauses& pauses = detail::pauses;
  for (;;) {
    const TimePoint now = monotonic_now();
    if (const TimePoint horizon = pauses.horizon; now - pauses.total.load() > horizon) {
      pauses.total = now - horizon;
    }
    pauses.horizon = now - pauses.total.load() + 2 * period;
    std::this_thread::sleep_for(period);
  }
}

void forget_pauses() {
  is_ticking = false;
  detail::pauses.horizon = kNever;
  detail::pauses.total = Duration::zero();
}

}  // namespace

void discount_pauses(Duration node_timeout) {
  static std::once_flag registered;
  std::call_once(registered, pthread_atfork, nullptr, nullptr, forget_pauses);
  if (is_ticking.exchange(true)) return;
  const Duration period =
      node_timeout == Duration::zero() ? kLongestTick : std::min(node_timeout / 10, kLongestTick);
  start_quiet_thread("rlrun-clock", [period] { tick_every(period); }).detach();
}

}  // namespace rlrun

#include "python/native/gil.hpp"

#include <unistd.h>

#include <cmath>

namespace rlrun::python {
namespace {

constexpr std::chrono::milliseconds kSignalCheckInterval{50};
/// If taking the GIL back took this long, another Python thread is busy.
constexpr std::chrono::milliseconds kSlowHandover{2};
/// For the next second, waits then spin for a moment with the GIL, since most answers come by then.
constexpr std::chrono::seconds kContentionMemory{1};
constexpr std::chrono::microseconds kSpinWithGil{100};

TimePoint contended_until{};  // The GIL guards it.

bool is_main_thread() {
  thread_local const bool is_main = gettid() == getpid();
  return is_main;
}

}  // namespace

[[gnu::noinline]] void hang_if_ended(const Action& step) {
  struct Guard {
    bool has_returned = false;
    ~Guard() {
      while (!has_returned) pause();
    }
  } guard;
  step();
  guard.has_returned = true;
}

void Blocking::release_gil() {
  if (released_ == nullptr) released_ = PyEval_SaveThread();
}

void Blocking::take_gil() {
  if (released_ == nullptr) return;
  const TimePoint start = steady_now();
  hang_if_ended([this] { PyEval_RestoreThread(std::exchange(released_, nullptr)); });
  const TimePoint now = steady_now();
  if (now - start > kSlowHandover) contended_until = now + kContentionMemory;
}

bool Blocking::wait(link::Loop& loop, link::Lock& lock, TimePoint deadline,
                    const std::function<bool()>& done) {
  if (const TimePoint start = steady_now(); released_ == nullptr && start < contended_until) {
    while (steady_now() < std::min(deadline, start + kSpinWithGil)) {
      if (loop.wait(lock, start, done)) return true;
    }
  }
  release_gil();
  if (signals_ == Signals::deferred || !is_main_thread()) return loop.wait(lock, deadline, done);
  while (!loop.wait(lock, std::min(deadline, steady_now() + kSignalCheckInterval), done)) {
    if (steady_now() >= deadline) return false;
    lock.unlock();
    take_gil();
    const bool has_raised = PyErr_CheckSignals() != 0;
    release_gil();
    lock.lock();
    if (has_raised) throw Interrupted();
  }
  return true;
}

Duration duration_of(std::optional<double> seconds) {
  if (!seconds) return forever;
  if (std::isnan(*seconds)) throw nb::value_error("a time must be a number of seconds, not nan");
  constexpr double kCentury = 3e9;
  if (*seconds > kCentury) return forever;
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::max(*seconds, -kCentury)));
}

}  // namespace rlrun::python

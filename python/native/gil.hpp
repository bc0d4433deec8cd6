// The rules that keep the GIL and the event loop's lock from deadlocking.
//
// 1. No Python code runs, and no thread takes the GIL, under the event loop's lock. So a thread may
//    take that lock while it holds the GIL.
// 2. A thread releases the GIL before it blocks, and not before. With a busy Python thread, getting
//    the GIL back takes 5 ms.
#pragma once

#include <nanobind/nanobind.h>

#include "runtime/link/loop.hpp"

namespace rlrun::python {

namespace nb = nanobind;

/// Thrown when a signal handler has raised. The Python exception is already set.
struct Interrupted {};

/// Runs `step`, which may take the GIL and must not throw. While the interpreter exits, Python
/// before 3.14 ends a daemon thread that takes the GIL. Unwinding through C++ would abort the
/// process, so the thread then hangs here, as it does from 3.14 on.
void hang_if_ended(const Action& step);

/// A guard around runtime code that may wait. It releases the GIL at the first wait, and takes it
/// back when it is destroyed, so no Python object may be touched in its scope.
class Blocking final : link::WaitHook {
 public:
  /// Whether the main thread runs signal handlers while it waits, so that Ctrl-C ends the wait.
  enum class Signals { handled, deferred };

  explicit Blocking(Signals signals = Signals::handled) : signals_(signals) {}
  ~Blocking() override { take_gil(); }

  /// Releases the GIL now, for work that takes long without waiting.
  void release_gil();

 private:
  bool wait(link::Loop& loop, link::Lock& lock, TimePoint deadline,
            const std::function<bool()>& done) override;
  void take_gil();

  Signals signals_;
  mutable PyThreadState* released_ = nullptr;
};

/// The `nb::call_guard` of a function that may wait, and that takes and returns only C++ values.
using MayWait = nb::call_guard<Blocking>;

/// Converts a timeout in seconds, where nothing means no limit. Throws if it is not a number.
Duration duration_of(std::optional<double> seconds);

}  // namespace rlrun::python

#pragma once

#include <rlrun/errors.hpp>

#include "runtime/coroutines/strand.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// Identifies the actor method call or task that a thread is running. In a driver's own code, all
/// fields are unset.
struct CallContext {
  CallId call{};
  coroutines::CancelScope* scope = nullptr;
  /// The group of coroutines that serve the current remote call. It is null if the thread is not
  /// running a coroutine.
  coroutines::Strand* strand = nullptr;
};

inline thread_local constinit CallContext this_call;

[[noreturn]] inline void throw_cancelled() { throw Cancelled("the call was cancelled"); }

/// A guard that sets this thread's current call context, and restores the previous context when it
/// is destroyed.
class InCall {
 public:
  explicit InCall(const CallContext& context) : outer_(std::exchange(this_call, context)) {}
  InCall(const InCall&) = delete;
  ~InCall() { this_call = outer_; }

 private:
  CallContext outer_;
};

/// Resumes a batch of ready coroutines in order. They must all belong to the remote call that this
/// thread is running. The caller must not hold the event loop's mutex.
inline void resume_all(const std::vector<coroutines::Continuation>& turn) {
  for (const auto [handle, scope] : turn) {
    this_call.scope = scope;
    handle.resume();
  }
}

}  // namespace rlrun::detail

#pragma once

#include "runtime/coroutines/strand.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// The remote call for which a thread is running the user's code. In a driver's own code, all
/// fields are unset.
struct CallContext {
  CallId call{};
  coroutines::CancelScope* scope = nullptr;
  /// The set of coroutines that run on behalf of the current call. It is null outside a coroutine.
  coroutines::Strand* strand = nullptr;
};

inline thread_local constinit CallContext this_call;

/// A guard that sets `this_call`, and restores the previous value when it is destroyed.
class InCall {
 public:
  explicit InCall(const CallContext& context) : outer_(std::exchange(this_call, context)) {}
  InCall(const InCall&) = delete;
  ~InCall() { this_call = outer_; }

 private:
  CallContext outer_;
};

/// Resumes a batch of ready coroutines in order. All must be part of the remote call that this
/// thread is running. The event loop's lock must not be held.
inline void resume_all(const std::vector<coroutines::Continuation>& turn) {
  for (const auto [handle, scope] : turn) {
    this_call.scope = scope;
    handle.resume();
  }
}

}  // namespace rlrun::detail

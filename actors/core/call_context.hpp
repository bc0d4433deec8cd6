#pragma once

#include "runtime/coroutines/strand.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// What the user's code on a thread is running for. In a driver's own code all of it is unset.
struct CallContext {
  CallId call{};
  coroutines::CancelScope* scope = nullptr;
  coroutines::Strand* strand = nullptr;  ///< Set in a coroutine.
};

inline thread_local constinit CallContext this_call;

/// A guard that sets `this_call`, and then puts back what it was.
class InCall {
 public:
  explicit InCall(const CallContext& context) : outer_(std::exchange(this_call, context)) {}
  InCall(const InCall&) = delete;
  ~InCall() { this_call = outer_; }

 private:
  CallContext outer_;
};

/// Resumes the coroutines of one turn of `this_call.strand`. The loop's lock must not be held.
inline void resume_all(const std::vector<coroutines::Continuation>& turn) {
  for (const auto [handle, scope] : turn) {
    this_call.scope = scope;
    handle.resume();
  }
}

}  // namespace rlrun::detail

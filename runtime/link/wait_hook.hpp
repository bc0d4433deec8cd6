#pragma once

#include "runtime/link/network.hpp"

namespace rlrun::link {

class Loop;

/// A guard that takes over its thread's calls of `Loop::block` for as long as it exists. Python
/// uses one to release the GIL and to run signal handlers. Any wait may then throw, so nothing that
/// a wait leaves registered may refer to its stack.
class WaitHook {
 public:
  WaitHook();
  WaitHook(const WaitHook&) = delete;
  virtual ~WaitHook();

  /// Returns this thread's innermost hook, or null.
  static WaitHook* current();

  /// Does what `Loop::wait` does. It holds `lock` when it returns, and also when it throws.
  virtual bool wait(Loop& loop, Lock& lock, TimePoint deadline,
                    const std::function<bool()>& done) = 0;

 private:
  WaitHook* outer_;
};

}  // namespace rlrun::link

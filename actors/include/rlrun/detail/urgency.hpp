#pragma once

namespace rlrun::detail {

/// While this exists, the thread's `call_any` calls go ahead of those that wait for a free actor.
class UrgentCalls {
 public:
  UrgentCalls();
  UrgentCalls(const UrgentCalls&) = delete;
  ~UrgentCalls();
};

}  // namespace rlrun::detail

// Supervisors, which restart actors that die, as in Erlang/OTP.
#pragma once

#include <rlrun/duration.hpp>

#include <cstdint>
#include <optional>

namespace rlrun {

/// The restart strategy: which of a supervisor's actors restart when one dies.
enum class Restart {
  one_for_one,   ///< Only the actor that died restarts.
  one_for_all,   ///< All of the supervisor's actors restart.
  rest_for_one,  ///< The actor that died restarts, and so do those spawned after it.
};

/// A handle to a supervisor, for `Options::supervisor`.
struct Supervisor {
  std::uint64_t id = 0;
};

/// A supervisor's restart policy.
struct SupervisorSpec {
  Restart strategy = Restart::one_for_one;
  /// The restart budget: the maximum number of restarts in any time window of length `within`.
  /// Exceeding it permanently ends all of the supervisor's actors, unless there is a parent
  /// supervisor to escalate to.
  int max_restarts = 3;
  Duration within = std::chrono::seconds(60);
  /// The base of the exponential backoff. The first restart is immediate; the second waits this
  /// long, and each later one twice as long as the last. The doubling stops at 10 s.
  Duration backoff = std::chrono::milliseconds(100);
  /// The supervisor to escalate to. When the budget is spent, the parent counts that as the death
  /// of one child. If the parent has budget left, it restarts this supervisor's actors with a
  /// refilled budget, and its other children according to its own strategy.
  std::optional<Supervisor> parent{};
};

/// Creates a supervisor, which lives in the head until its driver ends.
Supervisor supervise(SupervisorSpec spec);

}  // namespace rlrun

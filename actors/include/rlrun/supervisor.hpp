// Who restarts an actor that dies.
#pragma once

#include <rlrun/duration.hpp>

#include <cstdint>
#include <optional>

namespace rlrun {

enum class Restart {
  one_for_one,   ///< The actor that died.
  one_for_all,   ///< All of the supervisor's actors.
  rest_for_one,  ///< The actor that died, and those spawned after it.
};

struct Supervisor {
  std::uint64_t id = 0;
};

struct SupervisorSpec {
  Restart strategy = Restart::one_for_one;
  /// One more death than this `within` that time ends all of its actors for good, unless it has a
  /// parent.
  int max_restarts = 3;
  Duration within = std::chrono::seconds(60);
  /// The first restart is at once; the second waits this long, and each later one twice as long.
  Duration backoff = std::chrono::milliseconds(100);
  /// When the budget is spent, the parent counts that as the death of one child. If it has budget
  /// left, it restarts this supervisor's actors with a full one, and others by its own strategy.
  std::optional<Supervisor> parent{};
};

/// The supervisor lives in the head, until its driver ends.
Supervisor supervise(SupervisorSpec spec);

}  // namespace rlrun

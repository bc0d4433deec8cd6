// Decides whether a prompt's group is trained on. It does no I/O.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <optional>

namespace rlrun::rl {

/// The reason why a group is left out of its batch.
struct Drop {
  /// A one-word label for the reason. The metric `dropped_<reason>` counts the groups that have it.
  std::string reason;
  std::string text;
};

/// The `Drop::reason` for a group whose rewards are all equal. Any other reason counts as a failure
/// to get usable rollouts for the prompt, and is logged in events.jsonl.
inline constexpr const char* kUniform = "uniform";

/// Returns the group's staleness: `step` minus the oldest weights version that generated any of its
/// turns.
long staleness(const Experience& group, long step);

/// Returns why the group must be dropped, or nothing if `step` may train on it. Throws if the
/// numbers of rewards and episodes differ.
std::optional<Drop> judge(const Experience& group, long step, std::int64_t max_staleness,
                          const SamplingConfig& sampling);

}  // namespace rlrun::rl

// Decides whether to train on a rollout group (the episodes sampled for one prompt) or to drop it.
// It does no I/O.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <optional>

namespace rlrun::rl {

/// The reason why a rollout group is left out of the training batch.
struct Drop {
  /// A one-word label for why a rollout group was dropped. The metric `dropped_<reason>` counts the
  /// dropped groups with each label.
  std::string reason;
  std::string text;
};

/// The drop reason for a rollout group whose rewards are all equal. A group dropped for any other
/// reason counts as a failed prompt, and is logged in events.jsonl.
inline constexpr const char* kUniform = "uniform";

/// Returns a rollout group's staleness: how many training steps the oldest weights that generated
/// any part of the group lag behind `step`.
long staleness(const Experience& group, long step);
/// Returns the mean age of the weights that made the batch's tokens, in steps.
double mean_staleness(const Batch& batch);

/// Returns why a rollout group must be dropped, or nullopt if it may be trained on at `step`.
/// Throws if the group does not have exactly one reward per episode.
std::optional<Drop> judge(const Experience& group, long step, std::int64_t max_staleness,
                          const SamplingConfig& sampling);

}  // namespace rlrun::rl

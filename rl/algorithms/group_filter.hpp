// Whether a prompt's group is trained on, and with which advantages. No I/O.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <optional>

namespace rlrun::rl {

struct Drop {
  std::string reason;  ///< One word, for the metrics.
  std::string text;
};

/// The reason of the only drop that is no fault.
inline constexpr const char* kUniform = "uniform";

/// How many steps older than `step` its oldest turn is.
long staleness(const Experience& group, long step);

/// Nothing if `step` may train on it. Throws if its parts do not fit together.
std::optional<Drop> judge(const Experience& group, long step, const Config& config);

/// Applies the config's penalties to the rewards, and fills in the advantages.
void give_advantages(Batch& batch, const Config& config);

}  // namespace rlrun::rl

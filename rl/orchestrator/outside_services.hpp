// What training and `rlrun eval` both set up before they spawn their roles.
#pragma once

#include <rlrun/rl/assets.hpp>

#include "rl/config/role_placement.hpp"

namespace rlrun::rl {

/// Loads any reward model into `assets`, and starts the verifier, the Python environments and the
/// inference servers that the settings ask for. Returns the number of the servers' GPUs.
double start_outside_services(const Config& config, RunAssets& assets, const RolePlacement& places,
                              const std::filesystem::path& folder);

/// Returns those of a run's assets that the actors of `role` use. Throws if `role` is unknown.
RunAssets assets_of_role(const Config& config, const RunAssets& all, const std::string& role);

}  // namespace rlrun::rl

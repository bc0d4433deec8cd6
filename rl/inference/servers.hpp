// The driver's side of the external inference servers.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {

/// Starts the servers of `[inference]`, and a proxy for each, which gets the config and the
/// `assets` of a rollout actor. The servers keep their files in `folder`, and start from the model
/// in its sibling folder base/.
void start_servers(const Config& config, const RunAssets& assets,
                   const std::filesystem::path& folder, const Where& where);

}  // namespace rlrun::rl

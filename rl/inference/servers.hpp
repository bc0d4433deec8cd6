// Starts the external inference servers, or the transformers engines, from the driver.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {

/// Starts the inference servers configured under `[inference]`, and one proxy actor for each. The
/// proxies get `assets`, the same inputs that the rollout actors get. The servers keep their files
/// in `folder`, and load their initial model from the sibling folder named "base".
void start_servers(const Config& config, const RunAssets& assets,
                   const std::filesystem::path& folder, const Where& where);

}  // namespace rlrun::rl

// Starts the external inference servers (vLLM or SGLang) from the driver.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {

/// Starts the servers that `[inference]` describes, and one proxy actor for each. `assets` are
/// those of the rollout role, and are passed to the proxies. The servers keep their files in
/// `folder`, and start from the model in `folder`/../base.
void start_servers(const Config& config, const RunAssets& assets,
                   const std::filesystem::path& folder, const Where& where);

}  // namespace rlrun::rl

#include <rlrun/rl/rollout.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/hosted/hosted_roles.hpp"

namespace rlrun::rl {

Reference::Reference(const Config& config, const RunAssets& assets)
    : backend_(assets.model.is_hosted() ? hosted_reference(config, assets)
                                        : torch_backends().reference(config, assets)) {}

Reference::~Reference() = default;

Logprobs Reference::logprobs(const Samples& samples) const { return backend_->logprobs(samples); }

}  // namespace rlrun::rl

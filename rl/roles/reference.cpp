#include <rlrun/rl/rollout.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/common/branches.hpp"
#include "rl/hosted/hosted_roles.hpp"

namespace rlrun::rl {

Reference::Reference(const Config& config, const RunAssets& assets)
    : backend_(assets.model.is_hosted() ? hosted_reference(config, assets)
                                        : torch_backends().reference(config, assets)) {}

Reference::~Reference() = default;

Logprobs Reference::logprobs(const Samples& samples) const {
  if (std::ranges::none_of(samples.episodes, has_branches)) return backend_->logprobs(samples);
  Logprobs joined;
  for (const Episode& episode : samples.episodes) {
    std::vector<float>& row = joined.emplace_back();
    for (const std::vector<float>& part : backend_->logprobs({{}, branches_of(episode)}))
      row.insert(row.end(), part.begin(), part.end());
  }
  return joined;
}

}  // namespace rlrun::rl

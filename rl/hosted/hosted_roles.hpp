// The back ends that compute in Python, with PyTorch and transformers. python/rlrun/_hosted has
// their actors.
#pragma once

#include <rlrun/options.hpp>

#include "rl/backends/backend_factory.hpp"

namespace rlrun::rl {

/// Returns the back end of one rank of an FSDP2 trainer.
std::unique_ptr<TrainerBackend> fsdp_trainer(const Config& config, const RunAssets& assets);

/// Returns the name of the Python actor that computes for that rank.
std::string fsdp_rank_name(const std::string& name_prefix, std::size_t rank);

/// Returns a reference model that holds one whole copy of the base model.
std::unique_ptr<ReferenceBackend> hosted_reference(const Config& config, const RunAssets& assets);

/// Returns a function that scores with the run's reward model.
Score hosted_reward_model(const Config& config, const RunAssets& assets);

/// Spawns the inference engines of `inference.backend = "transformers"`. `options` has their
/// placement and supervisor.
void start_transformers_engines(const Config& config, const RunAssets& assets, Options options);
/// Returns a sampler that sends each call to whichever of those engines is free.
AsyncSampler transformers_sampler(const std::string& name_prefix);

}  // namespace rlrun::rl

// The inference engine of a rollout actor: the model in its own process, or external servers.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/rollout.hpp>

#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// A thread-safe function that generates a turn for each request. It uses the given weights, or a
/// later version with the same `Weights::lineage` (R2).
using Generator = std::function<std::vector<Turn>(const std::vector<Request>&, const Weights&)>;

/// Returns a generator that runs the model in this process. `config` must outlive it. It is defined
/// in rl/torch.
Generator built_in_generator(const Config& config);
/// Returns a generator that sends each call to whichever of the run's inference servers is free.
Generator outside_generator(const Config& config);

/// Starts the servers of `[inference]`, and a proxy for each. The driver calls it. The servers keep
/// their files in `folder`, and start from the model in its sibling folder base/.
void start_servers(const Config& config, const std::filesystem::path& folder, const Where& where);

/// Generates one completion for each prompt, as one batch.
std::vector<Episode> answer_all(Engine& engine, const std::vector<Prompt>& prompts,
                                const Weights& weights, std::uint64_t seed);

/// Returns whether weights of that lineage and version may serve a call that asks for `wanted`.
inline bool suffices(long lineage, long version, const Weights& wanted) {
  return lineage == wanted.lineage && version >= wanted.version;
}

}  // namespace rlrun::rl

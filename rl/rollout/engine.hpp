// What a rollout actor generates with.
#pragma once

#include <rlrun/options.hpp>
#include <rlrun/rl/rollout.hpp>

#include "rl/rollout/turns.hpp"

namespace rlrun::rl {

/// With these weights, or with later ones of their lineage (R2). Any thread may call it.
using Generator = std::function<std::vector<Turn>(const std::vector<Request>&, const Weights&)>;

/// The model in this process, which `config` must outlive. In rl/torch.
Generator built_in_generator(const Config& config);
/// Whichever of the run's servers is free.
Generator outside_generator(const Config& config);

/// In the driver: starts the servers of `[inference]`, and a proxy for each. They keep their
/// files in `folder`, and start from the model in the base/ beside it.
void start_servers(const Config& config, const std::filesystem::path& folder, const Where& where);

/// One turn for each prompt, as one batch.
std::vector<Episode> answer_all(Engine& engine, const std::vector<Prompt>& prompts,
                                const Weights& weights, std::uint64_t seed);

/// Whether weights of that lineage and version will do for `wanted`.
inline bool suffices(long lineage, long version, const Weights& wanted) {
  return lineage == wanted.lineage && version >= wanted.version;
}

}  // namespace rlrun::rl

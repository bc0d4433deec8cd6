#include <rlrun/rl/rollout.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/inference/proxy_client.hpp"
#include "rl/rollout/engine.hpp"

namespace rlrun::rl {

std::shared_ptr<Engine> detail::make_engine(const Config& config, const RunAssets& assets) {
  return std::make_shared<Engine>(
      TurnSettings::of(config, assets.model), config.sampling.rollouts_per_example,
      make_tokenizer(assets.model, config.model, config.sampling.stop_tokens),
      config.inference.backend == Backend::built_in
          ? on_threads(torch_backends().sampler(config, assets), config.roles.rollout.concurrency)
          : outside_sampler(config.inference.backend, assets.name_prefix));
}

Samples detail::play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                           const Play& play) {
  return sync_wait(engine.play_group(prompt, weights,
                                     {.blocking = &play, .threads = &engine.episode_threads()}));
}

Async<Samples> detail::play_group(Engine& engine, const Prompt& prompt, const Weights& weights,
                                  const AsyncPlay& play) {
  return engine.play_group(prompt, weights, {.coroutine = &play});
}

}  // namespace rlrun::rl

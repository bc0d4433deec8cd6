#include <rlrun/rl/rollout.hpp>

#include "rl/backends/torch_library.hpp"
#include "rl/environments/python_environments.hpp"
#include "rl/inference/proxy_client.hpp"
#include "rl/rollout/engine.hpp"

namespace rlrun::rl {

std::shared_ptr<Engine> detail::make_engine(const Config& config, const RunAssets& assets) {
  std::vector<TurnSettings> sources(config.source_count());
  for (std::size_t index = 0; index < sources.size(); ++index)
    sources[index] = TurnSettings::of(config, assets.model, index);
  return std::make_shared<Engine>(
      std::move(sources), make_tokenizer(assets.model, config.model, config.sampling.stop_tokens),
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

BuiltInRollout::BuiltInRollout(const Config& config, const RunAssets& assets)
    : engine_(detail::make_engine(config, assets)),
      python_(std::make_shared<PythonEnvironments>(config, assets.name_prefix)) {}

Async<Samples> BuiltInRollout::generate(const Prompt& prompt, const Weights& at_least) {
  const detail::AsyncPlay play = [&](AsyncDialogue& dialogue) {
    return python_->plays(prompt) ? python_->play(prompt, dialogue)
                                  : SingleTurn::play(prompt, dialogue);
  };
  Samples samples = co_await detail::play_group(*engine_, prompt, at_least, play);
  co_return samples;
}

}  // namespace rlrun::rl

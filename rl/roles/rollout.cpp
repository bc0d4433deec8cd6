#include <rlrun/rl/rollout.hpp>

#include <unistd.h>

#include "base/log.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/cpu/cpu_model.hpp"
#include "rl/environments/python_environments.hpp"
#include "rl/gpu/gpu.hpp"
#include "rl/inference/proxy_client.hpp"
#include "rl/rollout/engine.hpp"

namespace rlrun::rl {
namespace {

void end_stuck_actor() {
  report("this actor ends, since one pass of its engine has passed roles.rollout.deadline");
  _exit(1);
}

EngineClient built_in_engine(const Config& config, const RunAssets& assets) {
  const LlamaShape shape = llama_shape_of(assets.model);
  Gpu* const gpu = own_gpu();
  const bool bf16 = computes_in_bf16(config.model.precision, gpu != nullptr && gpu->has_bf16());
  const auto threads = static_cast<std::int64_t>(std::max(1.0, config.roles.rollout.cpus));
  const auto loop = std::make_shared<EngineLoop>(
      EngineLoop::Options{batch_limits_of(config, shape, bf16), assets.model.end_tokens,
                          /*takes_weights_in_flight=*/config.max_staleness > 0,
                          from_seconds(config.roles.rollout.deadline), end_stuck_actor},
      gpu != nullptr ? torch_backends().gpu_model(config, assets)
                     : std::make_unique<cpu::CpuModel>(shape, bf16, threads));
  return {[loop] { return std::bind_front(&EngineLoop::sample, loop); }};
}

}  // namespace

std::shared_ptr<Engine> detail::make_engine(const Config& config, const RunAssets& assets) {
  std::vector<TurnSettings> sources(config.source_count());
  for (std::size_t index = 0; index < sources.size(); ++index)
    sources[index] = TurnSettings::of(config, assets.model, index);
  return std::make_shared<Engine>(
      std::move(sources), make_tokenizer(assets.model, config.model, config.sampling.stop_tokens),
      config.inference.backend == Backend::built_in
          ? built_in_engine(config, assets)
          : outside_engines(config.inference.backend, assets.name_prefix));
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

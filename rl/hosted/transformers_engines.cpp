// Inference engines that generate with transformers. Like servers, they are a group of their own,
// which the rollout actors and the evaluation share.
#include "base/clock.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/hosted/python_side.hpp"

namespace rlrun::rl {

constexpr const char* kEngineGroup = "inference";

/// The settings of python/rlrun/_hosted/engine.py.
struct EngineSettings {
  std::string precision;
  Tokens end_tokens;
  /// The base model's folder if each update is a LoRA adapter, and otherwise empty.
  std::filesystem::path base_of_adapters;
};

struct EngineAnswer {
  Tokens tokens;
  std::vector<float> logprobs;
};

struct EngineAnswers {
  long version;
  std::vector<EngineAnswer> answers;
};

struct TransformersEngine {
  EngineAnswers generate(const std::vector<Request>& requests, const Weights& weights);
};
RLRUN_INTERFACE(TransformersEngine, generate);

void start_transformers_engines(const Config& config, const RunAssets& assets, Options options) {
  options.name = assets.name_prefix + kEngineGroup;
  options.retry = true;
  options.call_limit = from_seconds(config.roles.rollout.deadline + config.inference.ready_within);
  spawn_python_group<TransformersEngine>(
      static_cast<int>(config.inference.dp), options, {.target = "rlrun._hosted.engine:Engine"},
      EngineSettings{name_of(config.model.precision), assets.model.end_tokens,
                     config.sends_adapters() ? assets.model.folder : ""});
}

AsyncSampler transformers_sampler(const std::string& name_prefix) {
  const auto engines = find_group<TransformersEngine>(name_prefix + kEngineGroup);
  if (!engines) throw Error("there are no engines; a role needs its assets from a Run");
  return [engines = *engines](const std::vector<Request>& requests,
                              const Weights& weights) -> Async<std::vector<Turn>> {
    EngineAnswers all = co_await engines.call_any<&TransformersEngine::generate>(requests, weights);
    std::vector<Turn> turns(all.answers.size());
    for (std::size_t index = 0; index < turns.size(); ++index) {
      turns[index].version = all.version;
      turns[index].tokens = std::move(all.answers[index].tokens);
      turns[index].logprobs = std::move(all.answers[index].logprobs);
    }
    co_return turns;
  };
}

}  // namespace rlrun::rl

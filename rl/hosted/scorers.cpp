// The C++ sides of the reference model and the reward model that transformers runs.
#include "rl/common/messages.hpp"
#include "rl/hosted/hosted_roles.hpp"
#include "rl/hosted/micro_batches.hpp"
#include "rl/hosted/python_side.hpp"

namespace rlrun::rl {

struct PythonReference {
  void ping();
  std::vector<float> logprobs(const Tokens& tokens, const std::vector<std::int32_t>& targets,
                              double temperature);
};
RLRUN_INTERFACE(PythonReference, ping, logprobs);

struct PythonRewardModel {
  void ping();
  double score(const Tokens& tokens);
};
RLRUN_INTERFACE(PythonRewardModel, ping, score);

namespace {

class HostedReference final : public ReferenceBackend {
 public:
  HostedReference(const Config& config, const ModelInfo& model)
      : temperature_(config.sampling.temperature),
        python_("", "rlrun._hosted.scorers:Reference", model.folder,
                name_of(config.model.precision), config.trainer.fsdp.logits_chunk) {}

  [[nodiscard]] Logprobs logprobs(const Samples& samples) const override {
    Logprobs rows;
    for (const Episode& episode : samples.episodes) {
      rows.emplace_back();
      if (episode.policy_tokens() == 0) continue;
      FlatEpisodes one;
      one.add(episode);
      rows.back() = python_.call<&PythonReference::logprobs>(one.tokens, one.targets, temperature_);
    }
    return rows;
  }

 private:
  double temperature_;
  PythonSide<PythonReference> python_;
};

}  // namespace

std::unique_ptr<ReferenceBackend> hosted_reference(const Config& config, const RunAssets& assets) {
  return std::make_unique<HostedReference>(config, assets.model);
}

Score hosted_reward_model(const Config& config, const RunAssets& assets) {
  const ModelInfo& model = assets.reward_model.info;
  const std::shared_ptr<const Tokenizer> tokenizer =
      make_tokenizer(model, {.date = config.model.date});
  const PythonSide<PythonRewardModel> python("", "rlrun._hosted.scorers:RewardModel", model.folder,
                                             name_of(config.model.precision));
  return [python, tokenizer](const Prompt& /*prompt*/, const Episode& episode) {
    return python.call<&PythonRewardModel::score>(
        tokenizer->opening(messages_in(episode), /*awaits_reply=*/false, ""));
  };
}

}  // namespace rlrun::rl

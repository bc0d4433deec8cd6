// The reward model: a sequence classifier with one label, whose output is the reward.
#include <c10/core/InferenceMode.h>

#include "rl/common/messages.hpp"
#include "rl/model/tokenizer.hpp"
#include "rl/rewards/rewards.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

Score reward_model_of(const Config& config) {
  const auto& [shape, files, weights] = config.reward_model;
  const Device device(shape, config.roles.reward);
  const Llama model(
      shape, load_array(weights, at::kFloat, llama_size(shape, Head::critic), device.options),
      Head::critic);
  const json::value padding = json::parse(files.at("config.json")).as_object()["pad_token_id"];
  return [model, padding, tokenizer = Tokenizer(files, shape)](const Prompt& /*prompt*/,
                                                               const Episode& episode) {
    const c10::InferenceMode no_gradients;
    Tokens tokens = tokenizer.opening(messages_in(episode), /*awaits_reply=*/false);
    // transformers reads the score at the last non-padding token, even if the chat template itself
    // wrote the padding token.
    while (tokens.size() > 1 && padding == tokens.back()) tokens.pop_back();
    const Packing packing({tokens}, model.device());
    return model.forward(packing, {packing.nodes[0].back()}).item<double>();
  };
}

}  // namespace rlrun::rl

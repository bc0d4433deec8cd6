#include "rl/torch/engine/reward_model.hpp"

#include <c10/core/InferenceMode.h>

#include "rl/common/messages.hpp"
#include "rl/model/tokenizer.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

Score reward_model_score(const LoadedModel& loaded, const Device& device, const std::string& date) {
  const Llama model = load_llama(loaded, device.options, Head::critic);
  const std::shared_ptr<const Tokenizer> tokenizer = make_tokenizer(loaded.info, {.date = date});
  const json::value padding =
      json::parse(loaded.info.files.at("config.json")).as_object()["pad_token_id"];
  return [model, padding, tokenizer](const Prompt& /*prompt*/, const Episode& episode) {
    const c10::InferenceMode no_gradients;
    Tokens tokens = tokenizer->opening(messages_in(episode), /*awaits_reply=*/false, "");
    // Drop trailing padding tokens, even those that the chat template wrote, because Hugging Face
    // transformers reads the score at the last non-padding token.
    while (tokens.size() > 1 && padding == tokens.back()) tokens.pop_back();
    const Packing packing({tokens}, model.device());
    return model.forward(packing, {packing.nodes[0].back()}).item<double>();
  };
}

}  // namespace rlrun::rl

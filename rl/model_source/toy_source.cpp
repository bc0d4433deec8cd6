// The toy model: a small Llama that a run initializes and warms up itself.
#include <fmt/format.h>

#include "rl/common/json.hpp"
#include "rl/model/toy_tokenizer.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kToyContext = 8192;

class ToySource final : public ModelSource {
 public:
  ToySource(const ToyConfig& toy, std::int64_t seed) : toy_(toy), seed_(seed) {}

  [[nodiscard]] ModelDefaults defaults() const override {
    return {.max_tokens = SamplingConfig{}.max_tokens,
            .lr = TrainerConfig{}.lr,
            .sft_lr = TrainerConfig{}.lr,
            .has_own_dataset = true,
            .takes_toy_settings = true};
  }

  [[nodiscard]] Phrases phrases() const override {
    return {fmt::format("Making the base model ({} supervised steps)", toy_.warm_up.steps),
            "this machine does not make the same weights again"};
  }

  [[nodiscard]] ModelInfo describe(
      const std::optional<std::filesystem::path>& /*copy*/) const override {
    // Checkpoint manifests record the checksum of this config.json, so its keys and their order
    // must not change.
    const json::object config{{"architectures", json::array{"LlamaForCausalLM"}},
                              {"model_type", "llama"},
                              {"torch_dtype", "float32"},
                              {"vocab_size", kToyVocabularySize},
                              {"max_position_embeddings", kToyContext},
                              {"bos_token_id", kStartToken},
                              {"eos_token_id", kEndToken},
                              {"hidden_size", toy_.hidden_size},
                              {"intermediate_size", toy_.intermediate_size},
                              {"hidden_act", "silu"},
                              {"num_hidden_layers", toy_.layers},
                              {"num_attention_heads", toy_.heads},
                              {"num_key_value_heads", toy_.kv_heads},
                              {"rms_norm_eps", 1e-5},
                              {"rope_theta", toy_.rope_theta},
                              {"tie_word_embeddings", false}};
    return {.files = {{"config.json", json::serialize(config)}},
            .vocabulary_size = kToyVocabularySize,
            .context = kToyContext,
            .end_tokens = {kEndToken},
            .dtype_keys = {"torch_dtype"}};
  }

  [[nodiscard]] LoadedModel load(ModelInfo info, const BackendFactory& backends) const override {
    Buckets weights = backends.warm_up(info, toy_.warm_up, seed_);
    return {std::move(info), std::move(weights)};
  }

  [[nodiscard]] std::optional<std::filesystem::path> weights_folder() const override {
    return std::nullopt;
  }

  [[nodiscard]] Inputs fingerprint(const std::string& /*whose*/,
                                   bool /*may_download*/) const override {
    return {};
  }

 private:
  ToyConfig toy_;
  std::int64_t seed_;
};

}  // namespace

std::unique_ptr<ModelSource> toy_source(const ToyConfig& toy, std::int64_t seed) {
  return std::make_unique<ToySource>(toy, seed);
}

}  // namespace rlrun::rl

#include "rl/planning/model_size.hpp"

#include "rl/model/config_file.hpp"

namespace rlrun::rl {

std::optional<ModelSize> size_of(const ModelInfo& model) {
  const ConfigFile whole{"config.json", json::parse(model.files.at("config.json")).as_object()};
  const ConfigFile config = whole.text_part();
  const auto first = [&](std::initializer_list<const char*> keys, double otherwise) {
    for (const char* key : keys) {
      const json::value* value = config.keys.if_contains(key);
      if (value != nullptr && value->is_number() && value->to_number<double>() > 0)
        return value->to_number<double>();
    }
    return otherwise;
  };
  ModelSize size{.layers = first({"num_hidden_layers", "n_layer", "num_layers", "n_layers"}, 0),
                 .hidden = first({"hidden_size", "n_embd", "d_model"}, 0),
                 .vocabulary = static_cast<double>(model.vocabulary_size)};
  if (size.layers == 0 || size.hidden == 0) return std::nullopt;
  const double heads = first({"num_attention_heads", "n_head", "n_heads"}, 1);
  const double head = first({"head_dim"}, size.hidden / heads);
  size.heads = heads;
  size.queries = heads * head;
  size.keys = first({"num_key_value_heads"}, heads) * head;
  size.inner = first({"intermediate_size", "n_inner", "ffn_dim"}, 4 * size.hidden);

  double all_inner = size.inner;
  const double experts = first({"num_experts", "num_local_experts", "n_routed_experts"}, 0);
  if (experts > 0) {
    const double each = first({"moe_intermediate_size"}, size.inner);
    const double shared =
        first({"shared_expert_intermediate_size"}, first({"n_shared_experts"}, 0) * each);
    size.visits = first({"num_experts_per_tok"}, 1);
    size.inner = size.visits * each + shared;
    all_inner = experts * each + shared;
  }
  // Configs with GPT-2's keys have no gate in their MLP, and tie their embeddings by default.
  const bool is_like_gpt2 = config.keys.contains("n_embd");
  const double mlp = (is_like_gpt2 ? 2 : 3) * all_inner;
  size.layer = size.hidden * (2 * size.queries + 2 * size.keys + mlp + experts);
  const bool is_tied =
      config.get<bool>("tie_word_embeddings", whole.get<bool>("tie_word_embeddings", is_like_gpt2));
  size.outer = (is_tied ? 1 : 2) * size.vocabulary * size.hidden;
  return size;
}

}  // namespace rlrun::rl

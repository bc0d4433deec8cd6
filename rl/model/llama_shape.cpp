#include "rl/model/llama_shape.hpp"

#include <cmath>
#include <numbers>

#include "rl/model/config_file.hpp"

namespace rlrun::rl {
namespace {

const std::map<std::string, std::string> kFamilies{
    {"llama", "Llama"}, {"qwen2", "Qwen2"}, {"qwen3", "Qwen3"}};

ConfigFile rope_of(const ConfigFile& config) {
  return {config.file,
          config.get<json::object>("rope_scaling",
                                   config.get<json::object>("rope_parameters", json::object()))};
}

std::string type_of_rope(const ConfigFile& rope) {
  return rope.get<std::string>("rope_type", rope.get<std::string>("type", "default"));
}

/// Returns the name of the first thing in `config` that the built-in Llama lacks, if any.
std::optional<std::string> first_lack(const ConfigFile& config, Head head) {
  const char* kind = head == Head::policy ? "ForCausalLM" : "ForSequenceClassification";
  const auto type = config.get<std::string>("model_type", "");
  const auto classes =
      config.get<std::vector<std::string>>("architectures", std::vector<std::string>());
  if (!kFamilies.contains(type) ||
      (!classes.empty() && classes.front() != kFamilies.at(type) + kind)) {
    return fmt::format("architecture '{}'", classes.empty() ? type : classes.front());
  }
  for (const char* key : {"num_experts", "num_local_experts", "n_routed_experts"}) {
    if (config.get<std::int64_t>(key, 0) > 0) return "mixture of experts";
  }
  for (const char* key : {"mlp_bias", "use_sliding_window"}) {
    if (config.get<bool>(key, false)) return fmt::format("'{}'", key);
  }
  if (const auto activation = config.get<std::string>("hidden_act", "silu"); activation != "silu")
    return fmt::format("activation '{}'", activation);
  const ConfigFile rope = rope_of(config);
  const std::string scaling = type_of_rope(rope);
  if (scaling != "default" && scaling != "linear" && scaling != "llama3")
    return fmt::format("rope scaling '{}'", scaling);
  if (rope.get<double>("partial_rotary_factor", config.get<double>("partial_rotary_factor", 1)) !=
      1)
    return "'partial_rotary_factor'";
  return std::nullopt;
}

ConfigFile config_of(const ModelInfo& model) {
  const auto file = model.files.find("config.json");
  if (file == model.files.end())
    throw Error("there is no model; a role needs its assets from a Run");
  return {file->first, json::parse(file->second).as_object()};
}

/// Reads the RoPE settings, which transformers 5 keeps together under `rope_parameters`.
void read_rope(const ConfigFile& config, LlamaShape& model) {
  const ConfigFile rope = rope_of(config);
  model.rope_theta = rope.get<double>("rope_theta", config.get<double>("rope_theta", 10000));
  const std::string type = type_of_rope(rope);
  if (type == "linear") {
    model.rope_scaling = {rope.get<double>("factor")};
  } else if (type == "llama3") {
    model.rope_scaling = {
        rope.get<double>("factor"), rope.get<double>("original_max_position_embeddings"),
        rope.get<double>("low_freq_factor"), rope.get<double>("high_freq_factor")};
  }
}

LlamaShape read_shape(const ConfigFile& config) {
  LlamaShape model;
  model.type = config.get<std::string>("model_type");
  model.layers = config.size("num_hidden_layers", 1024);
  model.hidden_size = config.size("hidden_size", 1 << 17);
  model.heads = config.size("num_attention_heads", 1024);
  model.kv_heads = config.size("num_key_value_heads", model.heads, model.heads);
  model.intermediate_size = config.size("intermediate_size", 1 << 20);
  model.vocabulary_size = config.vocabulary_size();
  model.head_size =
      config.size("head_dim", 4096, model.type == "qwen3" ? 128 : model.hidden_size / model.heads);
  model.norm_eps = config.get<double>("rms_norm_eps", 1e-6);
  model.tied_embeddings = config.get<bool>("tie_word_embeddings", false);
  model.output_bias = model.type != "qwen2" && config.get<bool>("attention_bias", false);
  model.qkv_bias = model.type == "qwen2" || model.output_bias;
  model.qk_norm = model.type == "qwen3";
  if (model.heads % model.kv_heads != 0 || model.head_size % 2 != 0)
    config.refuse("its heads do not fit together");
  read_rope(config, model);
  return model;
}

}  // namespace

std::optional<std::string> why_not_llama(const ModelInfo& model, Head head) {
  const ConfigFile config = config_of(model);
  if (const auto lack = first_lack(config, head)) return "the built-in back end has no " + *lack;
  read_shape(config);  // Throws for sizes that are wrong in themselves.
  return std::nullopt;
}

LlamaShape llama_shape_of(const ModelInfo& model) { return read_shape(config_of(model)); }

std::vector<Parameter> llama_parameters(const LlamaShape& model, Head head) {
  const std::int64_t hidden = model.hidden_size;
  const std::int64_t queries = model.head_size * model.heads;
  const std::int64_t keys = model.head_size * model.kv_heads;
  const std::int64_t inner = model.intermediate_size;
  std::vector<Parameter> all{{"model.embed_tokens.weight", {model.vocabulary_size, hidden}}};
  for (std::int64_t layer = 0; layer < model.layers; ++layer) {
    const auto add = [&](const char* name, const std::vector<std::int64_t>& shape,
                         bool has_bias = false) {
      all.push_back({fmt::format("model.layers.{}.{}.weight", layer, name), shape});
      if (has_bias)
        all.push_back({fmt::format("model.layers.{}.{}.bias", layer, name), {shape[0]}});
    };
    add("input_layernorm", {hidden});
    add("self_attn.q_proj", {queries, hidden}, model.qkv_bias);
    add("self_attn.k_proj", {keys, hidden}, model.qkv_bias);
    add("self_attn.v_proj", {keys, hidden}, model.qkv_bias);
    add("self_attn.o_proj", {hidden, queries}, model.output_bias);
    if (model.qk_norm) {
      add("self_attn.q_norm", {model.head_size});
      add("self_attn.k_norm", {model.head_size});
    }
    add("post_attention_layernorm", {hidden});
    add("mlp.gate_proj", {inner, hidden});
    add("mlp.up_proj", {inner, hidden});
    add("mlp.down_proj", {hidden, inner});
  }
  all.push_back({"model.norm.weight", {hidden}});
  if (head == Head::critic) {
    all.push_back({"score.weight", {1, hidden}});
  } else if (!model.tied_embeddings) {
    all.push_back({"lm_head.weight", {model.vocabulary_size, hidden}});
  }
  return all;
}

std::vector<float> rope_divisors(const LlamaShape& model) {
  const auto& [factor, original_context, low, high] = model.rope_scaling;
  const auto size = static_cast<double>(model.head_size);
  std::vector<float> divisors(model.head_size / 2);
  for (std::size_t pair = 0; pair < divisors.size(); ++pair) {
    const double wavelength =
        2 * std::numbers::pi * std::pow(model.rope_theta, 2 * static_cast<double>(pair) / size);
    const double kept =
        original_context > 0
            ? std::clamp((original_context / wavelength - low) / (high - low), 0.0, 1.0)
            : 0;
    divisors[pair] = static_cast<float>(1 / ((1 - kept) / factor + kept));
  }
  return divisors;
}

std::int64_t llama_size(const LlamaShape& model, Head head) {
  std::int64_t size = 0;
  for (const Parameter& parameter : llama_parameters(model, head)) size += parameter.count();
  return size;
}

}  // namespace rlrun::rl

#include "rl/model/llama_files.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "rl/common/json.hpp"
#include "rl/model/toy_tokenizer.hpp"

namespace rlrun::rl {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

std::string config_json(const Config& config, bool bf16) {
  if (const auto given = config.model_files.find("config.json");
      given != config.model_files.end()) {
    json::object own = json::parse(given->second).as_object();
    for (const char* key : {"dtype", "torch_dtype"}) own[key] = bf16 ? "bfloat16" : "float32";
    return json::serialize(own) + "\n";
  }
  const ModelConfig& model = config.model;
  return json::serialize(json::object{{"architectures", json::array{"LlamaForCausalLM"}},
                                      {"model_type", "llama"},
                                      {"torch_dtype", bf16 ? "bfloat16" : "float32"},
                                      {"vocab_size", model.vocabulary_size},
                                      {"max_position_embeddings", model.context},
                                      {"bos_token_id", kStartToken},
                                      {"eos_token_id", kEndToken},
                                      {"hidden_size", model.hidden_size},
                                      {"intermediate_size", model.intermediate_size},
                                      {"hidden_act", "silu"},
                                      {"num_hidden_layers", model.layers},
                                      {"num_attention_heads", model.heads},
                                      {"num_key_value_heads", model.kv_heads},
                                      {"rms_norm_eps", model.norm_eps},
                                      {"rope_theta", model.rope_theta},
                                      {"tie_word_embeddings", false}}) +
         "\n";
}

}  // namespace

std::vector<Parameter> llama_parameters(const ModelConfig& model, Head head) {
  const std::int64_t hidden = model.hidden_size;
  const std::int64_t queries = model.head_size() * model.heads;
  const std::int64_t keys = model.head_size() * model.kv_heads;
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
      add("self_attn.q_norm", {model.head_size()});
      add("self_attn.k_norm", {model.head_size()});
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

std::vector<float> rope_divisors(const ModelConfig& model) {
  const auto& [factor, original_context, low, high] = model.rope_scaling;
  const auto size = static_cast<double>(model.head_size());
  std::vector<float> divisors(model.head_size() / 2);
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

std::int64_t llama_size(const ModelConfig& model, Head head) {
  std::int64_t size = 0;
  for (const Parameter& parameter : llama_parameters(model, head)) size += parameter.count();
  return size;
}

std::string safetensors_header(const ModelConfig& model, bool bf16) {
  json::object table{{"__metadata__", json::object{{"format", "pt"}}}};
  std::size_t offset = 0;
  for (const Parameter& parameter : llama_parameters(model)) {
    const std::size_t end = offset + parameter.count() * (bf16 ? 2 : 4);
    table[parameter.name] = json::object{{"dtype", bf16 ? "BF16" : "F32"},
                                         {"shape", json::value_from(parameter.shape)},
                                         {"data_offsets", json::array{offset, end}}};
    offset = end;
  }
  std::string text = json::serialize(table);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(text_of(std::as_bytes(std::span(&length, 1)))) + text;
}

std::vector<std::string> files_of_llama(const Config& config) {
  std::vector<std::string> names{kModelFile, "config.json"};
  for (const auto& [name, content] : config.model_files) {
    if (name != "config.json") names.push_back(name);
  }
  return names;
}

FileSum write_llama(const std::filesystem::path& folder, const Config& config,
                    const Buckets& weights, bool bf16) {
  make_folders(folder);
  for (const auto& [name, content] : config.model_files) {
    if (name != "config.json") replace_file(folder / name, content);
  }
  replace_file(folder / "config.json", config_json(config, bf16));
  return write_array(folder / kModelFile, safetensors_header(config.model, bf16), weights);
}

}  // namespace rlrun::rl

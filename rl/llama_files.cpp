#include "rl/llama_files.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "rl/tokens.hpp"

namespace rlrun::rl {
namespace {

namespace json = boost::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

std::string config_json(const ModelConfig& model, bool bf16) {
  return json::serialize(json::object{{"architectures", json::array{"LlamaForCausalLM"}},
                                      {"model_type", "llama"},
                                      {"torch_dtype", bf16 ? "bfloat16" : "float32"},
                                      {"vocab_size", kVocabularySize},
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
  const std::int64_t keys = hidden / model.heads * model.kv_heads;
  const std::int64_t inner = model.intermediate_size;
  std::vector<Parameter> all{{"model.embed_tokens.weight", {kVocabularySize, hidden}}};
  for (std::int64_t layer = 0; layer < model.layers; ++layer) {
    const auto add = [&](const char* name, std::vector<std::int64_t> shape) {
      all.push_back({fmt::format("model.layers.{}.{}.weight", layer, name), std::move(shape)});
    };
    add("input_layernorm", {hidden});
    add("self_attn.q_proj", {hidden, hidden});
    add("self_attn.k_proj", {keys, hidden});
    add("self_attn.v_proj", {keys, hidden});
    add("self_attn.o_proj", {hidden, hidden});
    add("post_attention_layernorm", {hidden});
    add("mlp.gate_proj", {inner, hidden});
    add("mlp.up_proj", {inner, hidden});
    add("mlp.down_proj", {hidden, inner});
  }
  all.push_back({"model.norm.weight", {hidden}});
  all.push_back({"lm_head.weight", {head == Head::policy ? kVocabularySize : 1, hidden}});
  return all;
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

FileSum write_llama(const std::filesystem::path& folder, const ModelConfig& model,
                    const Buckets& weights, bool bf16) {
  make_folders(folder);
  replace_file(folder / "config.json", config_json(model, bf16));
  return write_array(folder / kModelFile, safetensors_header(model, bf16), weights);
}

}  // namespace rlrun::rl

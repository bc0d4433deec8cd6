#include "rl/model/pretrained.hpp"

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "rl/common/json.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCompanionBytes = std::size_t{256} << 20U;
const std::map<std::string, std::string> kFamilies{
    {"llama", "Llama"}, {"qwen2", "Qwen2"}, {"qwen3", "Qwen3"}};

/// A JSON object whose errors name its file. Null counts as absent.
struct Described {
  std::string file;
  json::object keys;

  template <class T>
  [[nodiscard]] T get(const char* key, std::optional<T> otherwise = {}) const {
    const json::value* value = keys.if_contains(key);
    if (value == nullptr || value->is_null()) {
      if (otherwise) return *otherwise;
      refuse(fmt::format("it has no '{}'", key));
    }
    try {
      return json::value_to<T>(*value);
    } catch (const std::exception&) {
      refuse(fmt::format("its '{}' cannot be {}", key, json::serialize(*value).substr(0, 200)));
    }
  }

  [[nodiscard]] std::int64_t size(const char* key, std::int64_t most,
                                  std::optional<std::int64_t> otherwise = {}) const {
    const auto value = get<std::int64_t>(key, otherwise);
    if (value < 1 || value > most) refuse(fmt::format("its '{}' is not from 1 to {}", key, most));
    return value;
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(fmt::format("cannot use {}: {}", file, why));
  }
};

void check_architecture(const Described& config, Head head) {
  const char* kind = head == Head::policy ? "ForCausalLM" : "ForSequenceClassification";
  const auto type = config.get<std::string>("model_type", "");
  const auto classes =
      config.get<std::vector<std::string>>("architectures", std::vector<std::string>());
  for (const char* key : {"num_experts", "num_local_experts", "n_routed_experts"}) {
    if (config.get<std::int64_t>(key, 0) > 0) {
      config.refuse(
          fmt::format("the model is a '{}', a mixture of experts, and rlrun runs only dense ones",
                      classes.empty() ? type : classes.front()));
    }
  }
  if (!kFamilies.contains(type) ||
      (!classes.empty() && classes.front() != kFamilies.at(type) + kind)) {
    config.refuse(
        fmt::format("the model is a '{0}', and rlrun runs only Llama{1}, Qwen2{1} and Qwen3{1}",
                    classes.empty() ? type : classes.front(), kind));
  }
  for (const char* key : {"mlp_bias", "use_sliding_window"}) {
    if (config.get<bool>(key, false)) config.refuse(fmt::format("rlrun has no '{}'", key));
  }
  if (!config.get<json::object>("quantization_config", json::object()).empty())
    config.refuse("the model is quantized");
  if (const auto activation = config.get<std::string>("hidden_act", "silu"); activation != "silu") {
    config.refuse(fmt::format("rlrun has no activation '{}'", activation));
  }
}

/// Reads the RoPE settings, which transformers 5 keeps together under `rope_parameters`.
void read_rope(const Described& config, ModelConfig& model) {
  const Described rope{config.file, config.get<json::object>(
                                        "rope_scaling", config.get<json::object>("rope_parameters",
                                                                                 json::object()))};
  model.rope_theta = rope.get<double>("rope_theta", config.get<double>("rope_theta", 10000));
  const auto type = rope.get<std::string>("rope_type", rope.get<std::string>("type", "default"));
  model.rope_scaling = {};
  if (type == "linear") {
    model.rope_scaling = {rope.get<double>("factor")};
  } else if (type == "llama3") {
    model.rope_scaling = {
        rope.get<double>("factor"), rope.get<double>("original_max_position_embeddings"),
        rope.get<double>("low_freq_factor"), rope.get<double>("high_freq_factor")};
  } else if (type != "default") {
    config.refuse(fmt::format("rlrun has no rope scaling '{}'", type));
  }
  if (rope.get<double>("partial_rotary_factor", config.get<double>("partial_rotary_factor", 1)) !=
      1) {
    config.refuse("rlrun has no 'partial_rotary_factor'");
  }
}

void add_end_tokens(const Described& from, ModelConfig& model) {
  const json::value* ends = from.keys.if_contains("eos_token_id");
  if (ends == nullptr || ends->is_null()) return;
  const auto tokens = ends->is_array() ? from.get<std::vector<std::int32_t>>("eos_token_id")
                                       : std::vector{from.get<std::int32_t>("eos_token_id")};
  model.end_tokens.insert(model.end_tokens.end(), tokens.begin(), tokens.end());
}

void read_shape(const Described& config, ModelConfig& model) {
  model.type = config.get<std::string>("model_type");
  model.layers = config.size("num_hidden_layers", 1024);
  model.hidden_size = config.size("hidden_size", 1 << 17);
  model.heads = config.size("num_attention_heads", 1024);
  model.kv_heads = config.size("num_key_value_heads", model.heads, model.heads);
  model.intermediate_size = config.size("intermediate_size", 1 << 20);
  model.vocabulary_size = config.size("vocab_size", 1 << 24);
  model.context = config.size("max_position_embeddings", 1 << 30, 2048);
  model.own_head_size =
      config.size("head_dim", 4096, model.type == "qwen3" ? 128 : model.hidden_size / model.heads);
  model.norm_eps = config.get<double>("rms_norm_eps", 1e-6);
  model.tied_embeddings = config.get<bool>("tie_word_embeddings", false);
  model.output_bias = model.type != "qwen2" && config.get<bool>("attention_bias", false);
  model.qkv_bias = model.type == "qwen2" || model.output_bias;
  model.qk_norm = model.type == "qwen3";
  if (model.heads % model.kv_heads != 0 || model.head_size() % 2 != 0)
    config.refuse("its heads do not fit together");
  read_rope(config, model);
}

fs::path locate_files(const std::string& name, const std::vector<std::string>& files) {
  if (fs::is_directory(name)) return name;
  if (fs::exists(name) || name.starts_with('/') || name.starts_with('.') || name.starts_with('~')) {
    throw Error(fmt::format("the model '{}' is not a folder", name));
  }
  return json::value_to<std::string>(PythonProcess().call(
      {"hub.download", {{"name", name}, {"files", json::value_from(files)}}, kDownloadLimit}));
}

Described describe(const fs::path& file) { return {file, read_json_object(file)}; }

}  // namespace

Pretrained read_description(const fs::path& folder, ModelConfig named, Head head) {
  const Described config = describe(folder / "config.json");
  check_architecture(config, head);
  Pretrained found{std::move(named), {}};
  read_shape(config, found.model);
  found.model.end_tokens.clear();
  if (const fs::path file = folder / "generation_config.json"; fs::exists(file))
    add_end_tokens(describe(file), found.model);
  add_end_tokens(config, found.model);
  for (const std::string& name : kCompanions) {
    if (fs::exists(folder / name))
      found.files[name] = without_mark(read_file(folder / name, kMaxCompanionBytes));
  }
  // A saved copy of the built-in model has no tokenizer, and is recognized by its vocabulary size.
  if (!found.files.contains("tokenizer.json") &&
      found.model.vocabulary_size != ModelConfig{}.vocabulary_size) {
    throw Error(
        fmt::format("{} has no tokenizer.json; transformers' `tokenizer.save_pretrained` writes it",
                    folder.string()));
  }
  return found;
}

fs::path locate_description(const std::string& name) { return locate_files(name, kCompanions); }

fs::path locate_model(const std::string& name, Head head) {
  if (fs::is_directory(name)) return name;
  read_description(locate_description(name), {}, head);
  return locate_files(name, {"model*.safetensors", "model.safetensors.index.json"});
}

}  // namespace rlrun::rl

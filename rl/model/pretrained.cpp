#include "rl/model/pretrained.hpp"

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "rl/model/config_file.hpp"
#include "rl/model/tokenizer.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCompanionBytes = std::size_t{256} << 20U;

void add_end_tokens(const ConfigFile& from, ModelInfo& model) {
  const json::value* ends = from.keys.if_contains("eos_token_id");
  if (ends == nullptr || ends->is_null()) return;
  const auto tokens = ends->is_array() ? from.get<std::vector<std::int32_t>>("eos_token_id")
                                       : std::vector{from.get<std::int32_t>("eos_token_id")};
  model.end_tokens.insert(model.end_tokens.end(), tokens.begin(), tokens.end());
}

fs::path locate_files(const std::string& name, const std::vector<std::string>& files) {
  if (fs::is_directory(name)) return name;
  if (fs::exists(name) || name.starts_with('/') || name.starts_with('.') || name.starts_with('~')) {
    throw Error(fmt::format("the model '{}' is not a folder", name));
  }
  return json::value_to<std::string>(PythonProcess().call(
      {"hub.download", {{"name", name}, {"files", json::value_from(files)}}, kDownloadLimit}));
}

ConfigFile describe(const fs::path& file) { return {file, read_json_object(file)}; }

void check_kind(const ConfigFile& config, Head head) {
  if (!config.get<json::object>("quantization_config", json::object()).empty())
    config.refuse("the model is quantized");
  const auto classes =
      config.get<std::vector<std::string>>("architectures", std::vector<std::string>());
  if (classes.empty()) return;
  const std::string& name = classes.front();
  const bool is_causal =
      name.ends_with("ForCausalLM") || name.ends_with("LMHeadModel") ||
      (name.ends_with("ForConditionalGeneration") && config.keys.contains("text_config"));
  if (head == Head::policy ? is_causal : name.ends_with("ForSequenceClassification")) return;
  config.refuse(fmt::format(
      "the model is a '{}', and not {}", name,
      head == Head::policy ? "a causal language model" : "one for sequence classification"));
}

std::int64_t context_of(const ConfigFile& config) {
  constexpr std::int64_t kMaxContext = 1 << 30;
  return config.size(
      "max_position_embeddings", kMaxContext,
      config.size("n_positions", kMaxContext, config.size("max_seq_len", kMaxContext, 2048)));
}

/// Returns the language model's config. That of a multimodal model may list only what differs from
/// its class's defaults, and transformers then supplies the rest.
ConfigFile language_model_of(const ConfigFile& config, const fs::path& folder) {
  ConfigFile text = config.text_part();
  if (config.keys.contains("text_config") &&
      !(text.keys.contains("vocab_size") && text.keys.contains("max_position_embeddings"))) {
    text.keys = PythonProcess()
                    .call({"model_config.text_config", {{"folder", folder.string()}}})
                    .as_object();
  }
  return text;
}

}  // namespace

ModelInfo read_description(const fs::path& folder, Head head) {
  const ConfigFile config = describe(folder / "config.json");
  check_kind(config, head);
  const ConfigFile text = language_model_of(config, folder);
  ModelInfo found{.vocabulary_size = text.vocabulary_size(),
                  .context = context_of(text),
                  .dtype_keys = {"dtype", "torch_dtype"}};
  if (const fs::path file = folder / "generation_config.json"; fs::exists(file))
    add_end_tokens(describe(file), found);
  add_end_tokens(config, found);
  if (config.keys.contains("text_config")) add_end_tokens(text, found);
  for (const std::string& name : kCompanions) {
    if (fs::exists(folder / name))
      found.files[name] = without_mark(read_file(folder / name, kMaxCompanionBytes));
  }
  if (!can_tokenize(found)) {
    throw Error(
        fmt::format("{} has no tokenizer.json; transformers' `tokenizer.save_pretrained` writes it",
                    folder.string()));
  }
  return found;
}

fs::path locate_description(const std::string& name) { return locate_files(name, kCompanions); }

fs::path locate_weights(const std::string& name) {
  return locate_files(name, {"model*.safetensors", kIndexFile});
}

}  // namespace rlrun::rl

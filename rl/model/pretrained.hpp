// Models as Hugging Face stores them.
#pragma once

#include "rl/model/llama_files.hpp"

namespace rlrun::rl {

/// The files that go with a model's weights.
inline const std::vector<std::string> kCompanions{"config.json",
                                                  "generation_config.json",
                                                  "tokenizer.json",
                                                  "tokenizer_config.json",
                                                  "special_tokens_map.json",
                                                  "chat_template.jinja",
                                                  "added_tokens.json",
                                                  "vocab.json",
                                                  "merges.txt"};

struct Pretrained {
  ModelConfig model;
  ModelFiles files;
};

/// `named` gives the settings. Throws, naming the cause, for a model that `Llama`
/// would compute wrongly.
Pretrained read_description(const std::filesystem::path& folder, ModelConfig named, Head head);

/// The folder `name`, or else that of the hub's cache. An architecture that cannot run is refused
/// before its weights are downloaded.
std::filesystem::path locate_model(const std::string& name, Head head);

/// The same, but the weights are not downloaded.
std::filesystem::path locate_description(const std::string& name);

/// Whether the files have an `lm_head` that differs from the embedding. In rl/torch.
bool has_own_head(const std::filesystem::path& folder, const ModelConfig& model);

/// From one file or shards, as one array in fp32. In rl/torch.
Buckets read_safetensors(const std::filesystem::path& folder, const ModelConfig& model, Head head);

}  // namespace rlrun::rl

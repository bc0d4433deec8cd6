// Locates and reads pretrained models in Hugging Face's format.
#pragma once

#include "rl/model/llama_files.hpp"

namespace rlrun::rl {

/// The config and tokenizer files that accompany a model's weights.
inline const std::vector<std::string> kCompanions{"config.json",
                                                  "generation_config.json",
                                                  "tokenizer.json",
                                                  "tokenizer_config.json",
                                                  "special_tokens_map.json",
                                                  "chat_template.jinja",
                                                  "added_tokens.json",
                                                  "vocab.json",
                                                  "merges.txt"};

/// A pretrained model without its weights: its architecture, and its config and tokenizer files.
struct Pretrained {
  ModelConfig model;
  ModelFiles files;
};

/// Reads the model in `folder`, except for its weights. The fields that are settings come from
/// `named`. Throws, naming the cause, for a model that `Llama` would compute wrongly.
Pretrained read_description(const std::filesystem::path& folder, ModelConfig named, Head head);

/// Returns `name` if it is a folder, or else downloads that model and returns its folder in the
/// Hugging Face cache. An unsupported architecture is rejected before its weights are downloaded.
std::filesystem::path locate_model(const std::string& name, Head head);

/// Like `locate_model`, but it downloads only the config and tokenizer files.
std::filesystem::path locate_description(const std::string& name);

/// Returns whether the weights in `folder` have an `lm_head` that differs from the embedding. This
/// function is defined in rl/torch.
bool has_own_head(const std::filesystem::path& folder, const ModelConfig& model);

/// Reads the weights, from one file or from shards, as one flat fp32 array. It is defined in
/// rl/torch.
Buckets read_safetensors(const std::filesystem::path& folder, const ModelConfig& model, Head head);

}  // namespace rlrun::rl

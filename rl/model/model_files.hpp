// The files of a model in Hugging Face's format, whatever its architecture.
#pragma once

#include <string>
#include <vector>

namespace rlrun::rl {

inline constexpr const char* kModelFile = "model.safetensors";
/// Weights in several files have an index, and usually these names.
inline constexpr const char* kIndexFile = "model.safetensors.index.json";
inline constexpr const char* kShardFiles = "model-+([0-9])-of-+([0-9]).safetensors";

/// The config, tokenizer and processor files that accompany a model's weights.
inline const std::vector<std::string> kCompanions{"config.json",
                                                  "generation_config.json",
                                                  "tokenizer.json",
                                                  "tokenizer_config.json",
                                                  "special_tokens_map.json",
                                                  "chat_template.jinja",
                                                  "added_tokens.json",
                                                  "vocab.json",
                                                  "merges.txt",
                                                  "chat_template.json",
                                                  "processor_config.json",
                                                  "preprocessor_config.json",
                                                  "video_preprocessor_config.json"};

/// A model's output layer. A critic or a reward model has a head with one output.
enum class Head { policy, critic };

}  // namespace rlrun::rl

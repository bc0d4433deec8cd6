// The files of a model in Hugging Face's format, whatever its architecture.
#pragma once

#include <string>
#include <vector>

namespace rlrun::rl {

inline constexpr const char* kModelFile = "model.safetensors";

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

/// A model's output layer. A critic or a reward model has a head with one output.
enum class Head { policy, critic };

}  // namespace rlrun::rl

// A Llama's parameters as one array of floats, and as the files that Hugging Face loads.
#pragma once

#include <rlrun/rl/config.hpp>

#include <string>
#include <vector>

#include "rl/model/array_files.hpp"

namespace rlrun::rl {

struct Parameter {
  std::string name;  ///< Hugging Face's.
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::int64_t count() const {
    return shape.size() == 1 ? shape[0] : shape[0] * shape[1];
  }
};

/// A critic or a reward model is a Llama whose head has one output.
enum class Head { policy, critic };

/// In their order in the array: the embedding, the layers, the last norm and any head.
std::vector<Parameter> llama_parameters(const ModelConfig& model, Head head = Head::policy);
std::int64_t llama_size(const ModelConfig& model, Head head = Head::policy);

/// For each pair of a head's elements, by how much scaling slows its rotation.
std::vector<float> rope_divisors(const ModelConfig& model);

inline constexpr const char* kModelFile = "model.safetensors";

/// What comes before the array in that file.
std::string safetensors_header(const ModelConfig& model, bool bf16 = false);

/// Writes that file, whose sum it returns, config.json and the tokenizer's files.
FileSum write_llama(const std::filesystem::path& folder, const Config& config,
                    const Buckets& weights, bool bf16 = false);

/// The names of those files.
std::vector<std::string> files_of_llama(const Config& config);

}  // namespace rlrun::rl

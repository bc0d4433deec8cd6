// A Llama's parameters as one flat array of floats, and as files in Hugging Face's format.
#pragma once

#include <rlrun/rl/config.hpp>

#include <string>
#include <vector>

#include "rl/model/array_files.hpp"

namespace rlrun::rl {

/// The name and shape of one parameter tensor.
struct Parameter {
  std::string name;  ///< The name in a Hugging Face state dict.
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::int64_t count() const {
    return shape.size() == 1 ? shape[0] : shape[0] * shape[1];
  }
};

/// A model's output layer. A critic or a reward model is a Llama whose head has one output.
enum class Head { policy, critic };

/// Returns the parameters in their order in the flat array: the embedding, the layers, the final
/// norm and any head.
std::vector<Parameter> llama_parameters(const ModelConfig& model, Head head = Head::policy);
std::int64_t llama_size(const ModelConfig& model, Head head = Head::policy);

/// Returns the number that RoPE scaling divides each rotary frequency by, one for each pair of a
/// head's dimensions.
std::vector<float> rope_divisors(const ModelConfig& model);

inline constexpr const char* kModelFile = "model.safetensors";

/// Returns the safetensors header that precedes the flat array in `kModelFile`.
std::string safetensors_header(const ModelConfig& model, bool bf16 = false);

/// Writes `kModelFile`, config.json and the tokenizer's files. Returns the checksum of
/// `kModelFile`.
FileSum write_llama(const std::filesystem::path& folder, const Config& config,
                    const Buckets& weights, bool bf16 = false);

/// Returns the names of the files that `write_llama` writes.
std::vector<std::string> files_of_llama(const Config& config);

}  // namespace rlrun::rl

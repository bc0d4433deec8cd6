// A Llama's parameters as one array of floats, and as the files that Hugging Face loads.
#pragma once

#include <rlrun/rl/config.hpp>

#include <span>
#include <string>
#include <vector>

namespace rlrun::rl {

struct Parameter {
  std::string name;  ///< Hugging Face's.
  std::vector<std::int64_t> shape;

  [[nodiscard]] std::int64_t count() const {
    return shape.size() == 1 ? shape[0] : shape[0] * shape[1];
  }
};

/// In their order in the array: the embedding, nine for each layer, the last norm and the head.
std::vector<Parameter> llama_parameters(const ModelConfig& model);
std::int64_t llama_size(const ModelConfig& model);

/// Writes model.safetensors and config.json.
void write_llama(const std::filesystem::path& folder, const ModelConfig& model,
                 std::span<const std::byte> weights);

}  // namespace rlrun::rl

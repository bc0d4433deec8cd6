// Estimates a transformer's size from its config.json alone.
#pragma once

#include <rlrun/rl/assets.hpp>

#include <optional>

namespace rlrun::rl {

/// The sizes that memory use depends on. All are counts of numbers, not of bytes.
struct ModelSize {
  double layers = 0;
  double hidden = 0;
  double vocabulary = 0;
  double heads = 0;
  double queries = 0;  ///< The width of a token's queries, over all heads.
  double keys = 0;     ///< The width of its keys, which is also that of its values.
  double inner = 0;    ///< The width of the MLP, or of all experts that one token visits.
  double visits = 0;   ///< The number of experts that one token visits; 0 in a dense model.
  double layer = 0;    ///< The parameters of one layer.
  double outer = 0;    ///< The parameters of the embedding and the output layer.

  [[nodiscard]] double parameters() const { return layers * layer + outer; }
};

/// Returns the model's size, or nothing if its config has none of the usual keys. Every layer is
/// taken to have attention, an MLP and any experts, so the estimate errs on the large side.
std::optional<ModelSize> size_of(const ModelInfo& model);

}  // namespace rlrun::rl

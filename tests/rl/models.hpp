// The models that the tests compute with.
#pragma once

#include "rl/backends/torch_library.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model_source/base_model.hpp"

namespace rlrun::test {

inline rl::ModelInfo toy_model(const rl::ToyConfig& toy = {}) {
  return rl::describe_base_model({.toy = toy});
}

inline rl::LlamaShape toy_shape(const rl::ToyConfig& toy = {}) {
  return rl::llama_shape_of(toy_model(toy));
}

/// Returns the assets of a trainer with that config.
inline rl::RunAssets assets_for(const rl::Config& config) {
  const rl::LoadedModel base =
      rl::load_base_model(rl::BaseModelSettings::of(config), rl::torch_backends());
  return {base.info, base.weights};
}

}  // namespace rlrun::test

#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {

std::unique_ptr<ModelSource> model_source(const std::string& name, const ToyConfig& toy,
                                          std::int64_t seed) {
  return name == kToyModel ? toy_source(toy, seed) : pretrained_source(name, Head::policy);
}

}  // namespace rlrun::rl

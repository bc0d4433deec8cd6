#include <torch/headeronly/version.h>

#include "rl/tracking/provenance.hpp"

namespace rlrun::rl {

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace rlrun::rl

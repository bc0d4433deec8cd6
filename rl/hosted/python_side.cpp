#include "rl/hosted/python_side.hpp"

#include <rlrun/cluster.hpp>

#include "base/log.hpp"
#include "base/os/environment.hpp"

namespace rlrun::rl {

Options options_beside_self(const std::string& name) {
  Options options{.name = name, .on = self().node};
  for (const char* key : {"RLRUN_PYTHON", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "RANK",
                          "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"}) {
    if (const auto value = variable(key)) options.env[key] = *value;
  }
  return options;
}

void follow_into_death(const ActorDied& death) {
  report(death.what());
  std::_Exit(1);
}

std::string name_of(Precision precision) {
  if (precision == Precision::automatic) return "auto";
  return precision == Precision::bf16 ? "bf16" : "fp32";
}

}  // namespace rlrun::rl

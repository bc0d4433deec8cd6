#include "rl/model_source/checksums.hpp"

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "rl/model/model_files.hpp"

namespace rlrun::rl {

Inputs companions_in(const std::filesystem::path& folder, const std::string& whose) {
  Inputs inputs;
  for (const std::string& name : kCompanions) {
    inputs[whose + name] = exists(folder / name) ? sha256_of_file(folder / name) : "";
  }
  return inputs;
}

}  // namespace rlrun::rl

#include <rlrun/errors.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {
namespace {

/// The `RunAssets` of the one actor in this process. They are leaked on purpose: their destructor
/// would release object refs at exit, when the worker is already disconnected from the cluster.
const RunAssets* hired_with = nullptr;

}  // namespace

void detail::set_own_assets(const RunAssets& assets) { hired_with = new RunAssets(assets); }

const RunAssets& own_assets() {
  if (hired_with != nullptr) return *hired_with;
  throw Error(
      "a built-in role or reward needs the run's assets here; pass `run.assets(ROLE)` to its "
      "constructor, after the config");
}

}  // namespace rlrun::rl

#include <rlrun/errors.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {
namespace {

/// The assets of the one actor in this process. They are never freed, since their refs could not be
/// released after the worker's connection has ended.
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

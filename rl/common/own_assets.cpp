#include <rlrun/errors.hpp>
#include <rlrun/rl/assets.hpp>

namespace rlrun::rl {
namespace {

/// The `RunAssets` of the one actor in this process. They are leaked on purpose: at exit, the
/// worker is disconnected and could not release their object refs.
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

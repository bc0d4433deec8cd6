// A rollout actor's side of the external inference servers.
#include "rl/inference/proxy.hpp"
#include "rl/rollout/engine.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::milliseconds kCancelInterval{200};

}  // namespace

Generator outside_generator(const Config& config) {
  const auto proxies = find_group<InferenceProxy>(config.name_prefix + kProxyGroup);
  if (!proxies) throw Error("there are no servers; a role needs the config of a Run");
  return [proxies = *proxies](const std::vector<Request>& requests, const Weights& weights) {
    const auto turns = proxies.call_any<&InferenceProxy::generate>(requests, weights);
    while (wait(std::vector{turns}, 1, kCancelInterval).ready.empty()) {
      if (cancelled()) turns.cancel();
    }
    return turns.get();
  };
}

}  // namespace rlrun::rl

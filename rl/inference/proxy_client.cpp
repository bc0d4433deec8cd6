#include "rl/inference/proxy_client.hpp"

#include "rl/inference/proxy.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::milliseconds kCancelInterval{200};

}  // namespace

Generator outside_generator(const std::string& name_prefix) {
  const auto proxies = find_group<InferenceProxy>(name_prefix + kProxyGroup);
  if (!proxies) throw Error("there are no servers; a role needs its assets from a Run");
  return [proxies = *proxies](const std::vector<Request>& requests, const Weights& weights) {
    const auto turns = proxies.call_any<&InferenceProxy::generate>(requests, weights);
    while (wait(std::vector{turns}, 1, kCancelInterval).ready.empty()) {
      if (cancelled()) turns.cancel();
    }
    return turns.get();
  };
}

}  // namespace rlrun::rl

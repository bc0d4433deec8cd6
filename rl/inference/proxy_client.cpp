#include "rl/inference/proxy_client.hpp"

#include "rl/hosted/hosted_roles.hpp"
#include "rl/inference/proxy.hpp"

namespace rlrun::rl {

AsyncSampler outside_sampler(Backend backend, const std::string& name_prefix) {
  if (backend == Backend::transformers) return transformers_sampler(name_prefix);
  const auto proxies = find_group<InferenceProxy>(name_prefix + kProxyGroup);
  if (!proxies) throw Error("there are no servers; a role needs its assets from a Run");
  return [proxies = *proxies](const std::vector<Request>& requests,
                              const Weights& weights) -> Async<std::vector<Turn>> {
    // Do not store the remote call's ref in a variable. That way, cancelling this coroutine drops
    // the only ref to the result, which also cancels the call in the proxy actor.
    std::vector<Turn> turns =
        co_await proxies.call_any<&InferenceProxy::generate>(requests, weights);
    co_return turns;
  };
}

}  // namespace rlrun::rl

#include "rl/inference/proxy_client.hpp"

#include "rl/hosted/hosted_roles.hpp"
#include "rl/inference/proxy.hpp"
#include "rl/inference/server_loads.hpp"

namespace rlrun::rl {

EngineClient outside_engines(Backend backend, const std::string& name_prefix) {
  if (backend == Backend::transformers) {
    return {[sampler = transformers_sampler(name_prefix)] { return sampler; },
            /*batches_by_call=*/true};
  }
  const auto proxies = find_group<InferenceProxy>(name_prefix + kProxyGroup);
  if (!proxies) throw Error("there are no servers; a role needs its assets from a Run");
  return {[proxies = *proxies, loads = ServerLoads(proxies->size(), self().rank)] {
    return AsyncSampler([proxies, group = loads.add_group()](
                            const std::vector<Request>& requests,
                            const Weights& weights) -> Async<std::vector<Turn>> {
      const ServerLoads::Load load = ServerLoads::add_requests(group, std::ssize(requests));
      const Actor<InferenceProxy> proxy = proxies[group.server];
      // Do not store the remote call's ref in a variable. That way, cancelling this coroutine drops
      // the only ref to the result, which also cancels the call in the proxy actor.
      std::vector<Turn> turns = co_await proxy.call<&InferenceProxy::generate>(requests, weights);
      co_return turns;
    });
  }};
}

}  // namespace rlrun::rl

#include "runtime/discovery/head_client.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

namespace rlrun::discovery {

wire::Kept<wire::Message> HeadClient::ask(const link::RpcClient::Build& build, Duration limit) {
  if (auto answer = loop.ask(control, build, deadline_after(limit))) return answer;
  throw Unreachable(
      fmt::format("{} did not answer within {:.0f} s", description, in_seconds(limit)));
}

wire::Kept<wire::ClusterInfo> HeadClient::cluster(Duration limit) {
  return wire::keep(
      ask([](wire::Builder message) { message.setGetCluster(); }, limit)->getCluster());
}

}  // namespace rlrun::discovery

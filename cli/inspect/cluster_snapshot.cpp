#include "cli/inspect/cluster_snapshot.hpp"

#include <fmt/format.h>

namespace rlrun::cli {
namespace {

/// Returns the timeout for a batch of `questions` parallel requests. An unreachable node delays the
/// command by this long.
Duration limit_for(std::size_t questions) {
  return std::chrono::seconds(2) + static_cast<int>(questions) * std::chrono::milliseconds(2);
}

}  // namespace

std::string name_of(wire::DriverState::Reader driver) {
  return driver.getAbout().getIsClientOnly() ? "rlrun call"
                                             : fmt::format("driver/{}", driver.getId());
}

ClusterSnapshot::ClusterSnapshot(Cluster& cluster, Depth depth) : status(cluster.status()) {
  std::vector<Question> questions;
  std::vector<std::uint64_t> ids;
  const auto ask = [&](std::uint64_t id, wire::Address::Reader address, link::Target target,
                       link::RpcClient::Build build) {
    ids.push_back(id);
    questions.push_back({wire::read(address), target, std::move(build)});
  };
  for (const auto node : status->getNodes()) {
    if (!node.getAlive()) continue;
    const std::uint64_t id = node.getNode().getId();
    ask(id, node.getAddress(), link::Target::store, [](auto to) { to.setGetStoreUse(); });
    if (depth == Depth::stores) continue;
    ask(id, node.getAddress(), link::Target::inspector, [](auto to) { to.setGetLoad(); });
  }
  const std::size_t most = depth == Depth::stores ? 0 : questions.size() + kMaxWorkers;
  for (const auto list : {status->getActors(), status->getWorkers()}) {
    for (const auto actor : list) {
      const std::uint64_t id = client_of(actor);
      names_[id] = wire::read(actor.getName());
      if (!actor.hasAddress() || questions.size() >= most) continue;
      ask(id, actor.getAddress(), link::Target::inspector, [id, depth](wire::Builder message) {
        depth == Depth::timeline ? message.setGetTimeline(id) : message.setGetActivity(id);
      });
    }
  }
  for (const auto driver : status->getDrivers()) {
    names_[driver.getAbout().getClient()] = cli::name_of(driver);
  }

  const auto answers = cluster.ask_each(questions, limit_for(questions.size()));
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const wire::Reader answer = *answers[index];
    if (answer.isStoreUse()) stores[ids[index]] = wire::keep(answer.getStoreUse());
    if (answer.isLoad()) loads[ids[index]] = wire::keep(answer.getLoad());
    if (answer.isActivity()) activities[ids[index]] = wire::keep(answer.getActivity());
  }
}

std::string ClusterSnapshot::name_of(std::uint64_t client) const {
  const auto found = names_.find(client);
  return found != names_.end() ? found->second : "";
}

}  // namespace rlrun::cli

#include "rl/hosted/server_broadcast.hpp"

namespace rlrun::rl {

ServerBroadcast::ServerBroadcast(const PythonSide<FsdpRank>& python, Duration limit)
    : python_(python),
      deliveries_(limit),
      nccl_version_(python.call<&FsdpRank::nccl_version>()),
      buckets_(python.call<&FsdpRank::describe_buckets>()) {}

std::vector<std::uint64_t> ServerBroadcast::send(const Weights& weights,
                                                 const std::vector<detail::Order>& servers) {
  detail::Delivery delivery = deliveries_.begin(weights);
  delivery.rank = 1;
  delivery.buckets = buckets_;
  std::vector<const detail::Order*> notified;
  std::vector<ServerLink> links;
  for (const detail::Order& server : servers) {
    if (!deliveries_.shares_nccl(server, nccl_version_)) continue;
    std::string& id = communicators_[server.engine];
    if (id.empty()) id = python_.call<&FsdpRank::new_communicator_id>();
    delivery.communicator = id;
    delivery.size = server.server_ranks + 1;
    if (!Deliveries::notify(server, delivery)) continue;
    notified.push_back(&server);
    links.push_back({server.rank, id, delivery.size});
  }

  const std::vector<std::string> failures = python_.call<&FsdpRank::broadcast>(links);
  std::set<std::uint64_t> awaited;
  for (std::size_t index = 0; index < notified.size(); ++index) {
    const detail::Order& server = *notified[index];
    if (failures.at(index).empty()) {
      awaited.insert(server.engine);
    } else {
      communicators_.erase(server.engine);
      Deliveries::report_miss(server, failures[index]);
    }
  }
  return deliveries_.await_receipts(delivery, std::move(awaited));
}

}  // namespace rlrun::rl

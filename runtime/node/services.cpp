#include "runtime/node/services.hpp"

namespace rlrun::node {
namespace {

/// How long an exiting daemon waits for the workers that it has killed. A worker in a system call
/// may not die at once, and must not keep the daemon from exiting.
constexpr std::chrono::seconds kKillGrace{3};
/// The timeout of a stalled object fetch, as a multiple of the node heartbeat timeout. It is long
/// enough for the head to declare a silent source node dead, and for the fetch to try another node.
constexpr int kTimeoutsPerFetch = 3;

}  // namespace

Services::Services(Spec spec, const std::function<link::Io&()>& add_service, link::Io& workers_io,
                   Processes& processes, objectstore::Transport* transport)
    : spec_(std::move(spec)),
      id_(NodeId{spec_.node->getNode().getId()}),
      lease_io_(add_service()),
      store_io_(add_service()),
      channels_io_(add_service()),
      workers_io_(workers_io),
      processes_(processes),
      lease_(lease_io_, spec_.head, *this, spec_.vouch_for_head),
      store_(store_io_, add_service(), add_service(),
             {id_, spec_.head, spec_.local_store, kTimeoutsPerFetch * spec_.node_timeout},
             transport),
      channels_(channels_io_, spec_.head, wire::read(spec_.node->getAddress()), id_,
                spec_.node_timeout, spec_.seed),
      workers_(workers_io_, processes,
               {spec_.node, spec_.head, spec_.key, [this](const HasEnded& has_ended) {
                  channels_io_.post([this, has_ended] { channels_.forget_drivers(has_ended); });
                }}) {}

void Services::join() {
  lease_io_.post([this] { lease_.join(spec_.node, spec_.join_patience); });
}

void Services::on_joined(wire::Kept<wire::ClusterInfo> cluster) {
  store_io_.post([this] { store_.enrol(); });
  workers_io_.post([this, cluster] { workers_.on_joined(cluster); });
}

void Services::on_end(Ending ending, const std::string& why) {
  spec_.on_ending(ending, why);
  const Action leave = [this, ending] {
    lease_.leave();
    spec_.on_ended(ending);
  };
  workers_io_.post([this, leave] { workers_.kill_all([this, leave] { lease_io_.post(leave); }); });
  lease_io_.after(kKillGrace, [this, ending] { spec_.on_ended(ending); });
}

}  // namespace rlrun::node

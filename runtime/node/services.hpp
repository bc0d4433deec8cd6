// Creates and connects a node daemon's four services: heartbeats (`Lease`), the object store,
// channels and workers.
#pragma once

#include "runtime/node/channels.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/objects/store.hpp"
#include "runtime/node/workers/workers.hpp"

namespace rlrun::node {

class Services final : Lease::Listener {
 public:
  /// The settings and callbacks of the services.
  struct Spec {
    wire::Kept<wire::Join> node;
    Address head;
    std::string key;
    objectstore::LocalStoreSpec local_store;
    Duration node_timeout{};
    Duration join_patience{};
    std::uint64_t seed = 0;
    /// `on_ending` is called when the node begins to shut down, and `on_ended` when it has
    /// finished. Both run on the event loop of the heartbeat service, `lease_service()`.
    std::function<void(Ending, const std::string& why)> on_ending;
    std::function<void(Ending)> on_ended;
    /// Returns whether the head's process is suspended. This callback is set only on the head's
    /// node. While the head is suspended, that node's daemon answers the other nodes' heartbeats in
    /// its place.
    std::function<bool()> vouch_for_head{};
  };

  /// `workers_io` is the event loop of the service that manages workers, and `processes` must run
  /// on that loop. If `transport` is null, objects are transferred over the cluster's TLS
  /// connections instead of UCX.
  Services(Spec spec, const std::function<link::Io&()>& add_service, link::Io& workers_io,
           Processes& processes, objectstore::Transport* transport);

  void join();
  Clock& lease_service() { return lease_io_; }
  /// Shuts the node down. Call this function and `depart` only on the event loop of the heartbeat
  /// service, `lease_service()`.
  void end(const std::string& why) { lease_.end(Ending::orderly, why); }
  void depart() { lease_.depart(); }
  [[nodiscard]] const Store& store() const { return store_; }

 private:
  void on_renewed(const LeaseTerm& term) override { processes_.set_lease(term); }
  void on_joined(wire::Kept<wire::ClusterInfo> cluster) override;
  void on_end(Ending ending, const std::string& why) override;

  Spec spec_;
  NodeId id_;
  link::Io& lease_io_;
  link::Io& store_io_;
  link::Io& channels_io_;
  link::Io& workers_io_;
  Processes& processes_;
  Lease lease_;
  Store store_;
  Channels channels_;
  Workers workers_;
};

}  // namespace rlrun::node

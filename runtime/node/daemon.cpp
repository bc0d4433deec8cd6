#include "runtime/node/daemon.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/log.hpp"
#include "objectstore/ucx/ucx_transport.hpp"
#include "runtime/node/channels.hpp"
#include "runtime/node/lease.hpp"
#include "runtime/node/local_processes.hpp"
#include "runtime/node/store.hpp"
#include "runtime/node/workers.hpp"

namespace rlrun::node {
namespace {

/// A worker in the middle of a system call may not die at once, and must not keep the daemon.
constexpr std::chrono::seconds kKillGrace{3};
/// By then the head has declared a silent source dead, and another has had its turn.
constexpr int kTimeoutsPerFetch = 3;
/// Far below the kernel's 65,530 mappings a process.
constexpr std::size_t kMaxSegments = 32768;

wire::Kept<wire::Join> describe(const NodeSpec& node, const Address& address,
                                const objectstore::Transport* transport) {
  wire::FrameBuilder frame;
  auto join = frame.root<wire::Join>();
  wire::write(join, node.offer);
  wire::write(join.initAddress(), address);
  join.setHostsHead(node.hosts_head);
  join.setTransport(wire::text(transport != nullptr ? transport->name() : "links"));
  join.setPid(getpid());
  return wire::keep(join.asReader());
}

StoreSpec store_of(const NodeSpec& node, const Address& address) {
  // The other half of the descriptors is for links and workers.
  const std::size_t segments = std::min(raise_descriptor_limit() / 2, kMaxSegments);
  return {NodeId{node.offer.node.id},
          address,
          node.head,
          node.hosts_head,
          {node.offer.node.hostname, {node.store_bytes, segments}, node.spill_folder},
          kTimeoutsPerFetch * node.node_timeout};
}

/// Its four services, and what passes between them.
class Daemon final : Lease::Listener {
 public:
  Daemon(NodeSpec node, const link::Credentials& credentials, const Address& address)
      : node_(std::move(node)),
        server_(service::Server::create(credentials)),
        transport_(node_.uses_ucx ? objectstore::open_ucx(node_.interface) : nullptr),
        join_(describe(node_, address, transport_.get())),
        store_(store_io_, store_of(node_, address), transport_.get()),
        channels_(channels_io_, node_.head, NodeId{node_.offer.node.id}, random_number()),
        processes_(server_, workers_io_, {address, node_.interface, node_.offer.gpus}),
        workers_(workers_io_, processes_, join_, credentials.key) {}

  [[noreturn]] void run(link::Listeners listeners, int lifeline) {
    server_.when_readable(lifeline, lease_io_, [this] { lease_.end(std::nullopt); });
    store_io_.post([this] {
      store_.enrol([this](const std::optional<Failure>& failure) {
        lease_io_.post([this, failure] {
          failure ? lease_.end(failure->text) : lease_.join(node_.head, *join_);
        });
      });
    });
    server_.run(std::move(listeners));
  }

 private:
  void on_joined(LinkId head, wire::Kept<wire::ClusterInfo> cluster) override {
    workers_io_.post([this, head, cluster] { workers_.on_joined(head, cluster); });
  }

  void on_head_message(wire::Kept<wire::Message> message) override {
    workers_io_.post([this, message] { workers_.on_head_message(*message); });
    if (!message->isDriverEnded()) return;
    channels_io_.post([this, driver = DriverId{message->getDriverEnded()}] {
      channels_.on_driver_ended(driver);
    });
  }

  void on_end(const std::optional<std::string>& failure) override {
    if (failure) {
      report(fmt::format("{} leaves the cluster: {}", node_.offer.node.hostname, *failure));
    }
    const Action finish = [this, status = failure ? 1 : 0] { server_.finish(status); };
    workers_io_.post([this, finish] { workers_.kill_all(finish); });
    lease_io_.after(kKillGrace, finish);
  }

  NodeSpec node_;
  service::Server& server_;
  link::Io& lease_io_ = server_.add_service();
  link::Io& store_io_ = server_.add_service();
  link::Io& channels_io_ = server_.add_service();
  link::Io& workers_io_ = server_.add_service();
  std::unique_ptr<objectstore::Transport> transport_;
  wire::Kept<wire::Join> join_;

  Lease lease_{lease_io_, *this};
  Store store_;
  Channels channels_;
  LocalProcesses processes_;
  Workers workers_;
};

}  // namespace

void run_daemon(NodeSpec node, const link::Credentials& credentials, link::Listeners listeners,
                int lifeline) {
  node.offer.node.id = random_number() | 1U;
  // Never destroyed, like everything that a server runs.
  auto* daemon = new Daemon(std::move(node), credentials, listeners.address);
  daemon->run(std::move(listeners), lifeline);
}

}  // namespace rlrun::node

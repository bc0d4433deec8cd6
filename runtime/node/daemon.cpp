#include "runtime/node/daemon.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/os/rdma.hpp"
#include "objectstore/ucx/ucx_transport.hpp"
#include "runtime/node/diagnostics/doctor_service.hpp"
#include "runtime/node/diagnostics/inspector.hpp"
#include "runtime/node/programs/file_server.hpp"
#include "runtime/node/services.hpp"
#include "runtime/node/workers/local_processes.hpp"

namespace rlrun::node {
namespace {

/// The limit on the object store's shared-memory segments, far below the kernel's 65,530 mappings
/// per process (vm.max_map_count).
constexpr std::size_t kMaxSegments = 32768;

wire::Kept<wire::Join> describe(const NodeSpec& node, const Address& address,
                                const objectstore::Transport* transport) {
  return wire::build<wire::Join>([&](wire::Join::Builder join) {
    wire::write(join, node.offer);
    wire::write(join.initAddress(), address);
    join.setHostsHead(node.hosts_head);
    join.setTransport(wire::text(transport != nullptr ? transport->name() : "links"));
    join.setPid(getpid());
    join.setLauncher(node.launcher);
    join.setAttempt(node.attempt);
  });
}

/// Opens the UCX transport. Returns null if objects are to go over the cluster's TLS connections
/// instead.
objectstore::Transport* open_transport(const NodeSpec& node) {
  if (node.ucx == UcxUse::none || (node.ucx == UcxUse::rdma && active_rdma_ports().empty())) {
    return nullptr;
  }
  try {
    return objectstore::open_ucx(node.ucx == UcxUse::rdma ? std::nullopt
                                                          : std::optional(node.interface))
        .release();
  } catch (const Error& error) {
    report(
        fmt::format("{} {}, so the TLS links take over", node.offer.node.hostname, error.what()));
    return nullptr;
  }
}

objectstore::LocalStoreSpec local_store_of(const NodeSpec& node) {
  // The object store's shared-memory segments may use half of the file descriptors. The other half
  // is for connections and workers.
  const std::size_t segments = std::min(raise_descriptor_limit() / 2, kMaxSegments);
  return {node.offer.node.hostname, {node.store_bytes, segments}, node.spill_folder};
}

}  // namespace

void run_daemon(NodeSpec node, const link::Credentials& credentials, link::Listeners listeners,
                int lifeline) {
  discount_pauses(node.node_timeout);
  node.offer.node.id = random_number() | 1U;
  node.offer.node.address = listeners.address.host.empty() ? "127.0.0.1" : listeners.address.host;
  const std::string& hostname = node.offer.node.hostname;
  // The server and its services are leaked on purpose: the process exits without destroying them.
  service::Server& server = service::Server::create(credentials);
  objectstore::Transport* transport = open_transport(node);
  link::Io& workers_io = server.add_service();
  new FileServer(server.add_service());
  link::Io& inquiries_io = server.add_service();
  new Inspector(inquiries_io);
  new DoctorService(inquiries_io,
                    {node, listeners.address, transport != nullptr ? transport->name() : ""});
  auto* processes = new LocalProcesses(server, workers_io, *new Libraries(server.add_service()),
                                       {listeners.address, node.interface, node.offer.gpus});
  auto* services = new Services(
      {describe(node, listeners.address, transport), node.head, credentials.key,
       local_store_of(node), node.node_timeout, node.join_timeout, random_number(),
       [&](Ending ending, const std::string& why) {
         if (ending != Ending::orderly)
           report(fmt::format("{} leaves the cluster: {}", hostname, why));
       },
       [&](Ending ending) { server.finish(static_cast<int>(ending)); }, node.vouch_for_head},
      [&]() -> link::Io& { return server.add_service(); }, workers_io, *processes, transport);
  server.when_readable(lifeline, services->lease_service(), [services, lifeline] {
    std::string word;
    read_more(lifeline, word) ? services->depart() : services->end("its launcher has ended");
  });
  services->join();
  server.run(std::move(listeners));
}

}  // namespace rlrun::node

// A node's worker service, which starts and stops workers for the head and reports their state and
// output to it.
//
// 1. A worker's exit is reported after all of its output.
// 2. Only a bounded amount of a worker's output may await the driver's acknowledgement. At that
//    bound, the daemon stops reading the output and the worker blocks.
// 3. A start command starts only one process, even if the head sends it twice.
#pragma once

#include <array>
#include <map>
#include <set>

#include "runtime/link/rpc_client.hpp"
#include "runtime/node/workers/line_buffer.hpp"
#include "runtime/node/workers/processes.hpp"

namespace rlrun::node {

class Workers final : link::Handler, Processes::Listener {
 public:
  /// The settings of the service that manages this node's workers.
  struct Spec {
    wire::Kept<wire::Join> node;
    Address head;
    std::string key;  ///< The pre-shared key that authenticates the connections within the cluster.
    std::function<void(const HasEnded&)> on_drivers_ended;
  };

  Workers(link::Io& io, Processes& processes, Spec spec);

  void on_joined(wire::Kept<wire::ClusterInfo> cluster);
  /// Kills all workers, and runs `done` once they are gone.
  void kill_all(Action done);

 private:
  /// The daemon's record of one worker.
  struct Worker {
    std::string name;
    DriverId driver{};
    int incarnation = 0;
    Duration stop_grace{};
    std::array<LineBuffer, 2> output{};  ///< The worker's stdout and stderr, indexed by `Stream`.
    /// The number of bytes of the worker's output that were sent to the driver and are not yet
    /// acknowledged.
    std::size_t untaken = 0;
    /// The cause of death, if the worker reported one before exiting or was killed for exceeding
    /// its call time limit.
    std::string own_account{};
    /// The timed-out calls whose callers have not yet been sent a timeout error. It is set only
    /// when the worker is being killed because a call timed out.
    std::optional<std::vector<CallId>> overdue{};
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}
  void on_started(ActorId actor, int pid, std::uint16_t port) override;
  void on_output(ActorId actor, Stream stream, std::string_view bytes) override;
  void on_exit(ActorId actor, const std::string& how, const Remains& remains) override;

  void on_head_message(wire::Reader message);
  void start(wire::StartWorker::Reader start);
  void stop(ActorId actor, int incarnation);
  void watch_limit(ActorId actor, int incarnation, LimitWatch watch);
  void report(
      ActorId actor, const Worker& worker,
      const std::function<void(wire::WorkerReport::Builder)>& fill, Action heard = [] {});
  void forward(ActorId actor, Worker& worker, Stream stream, const std::string& lines);
  void on_taken(ActorId actor, Worker& worker, std::size_t bytes);

  link::Io& io_;
  Processes& processes_;
  Spec spec_;
  link::RpcClient head_;
  wire::Kept<wire::ClusterInfo> cluster_;
  std::map<ActorId, Worker> workers_;
  /// The exited workers whose exit report the head has yet to acknowledge.
  std::set<ClientId> exited_;
  Action on_all_gone_;
};

}  // namespace rlrun::node

// A node's worker service: starts workers for the head, and tells it what becomes of them.
//
// 1. A worker's exit is reported after all of its output.
// 2. Output that its driver has yet to take is bounded: past that, the worker waits.
#pragma once

#include <array>
#include <map>

#include "runtime/link/links.hpp"
#include "runtime/node/lines.hpp"
#include "runtime/node/processes.hpp"

namespace rlrun::node {

class Workers final : link::Handler, Processes::Listener {
 public:
  /// `key` is the one that opens the cluster's links.
  Workers(link::Io& io, Processes& processes, wire::Kept<wire::Join> node, std::string key);

  void on_joined(LinkId head, wire::Kept<wire::ClusterInfo> cluster);
  void on_head_message(wire::Reader message);
  /// Runs `done` once every worker is gone.
  void kill_all(Action done);

 private:
  struct Worker {
    std::string name;
    DriverId driver{};
    std::array<Lines, 2> output{};  ///< By `Stream`.
    std::size_t untaken = 0;
    std::string own_account{};  ///< What it said of its end beforehand.
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}
  void on_started(ActorId actor, int pid, std::uint16_t port) override;
  void on_output(ActorId actor, Stream stream, std::string_view bytes) override;
  void on_exit(ActorId actor, const std::string& how) override;

  void start(wire::StartWorker::Reader start);
  void forward(ActorId actor, Worker& worker, Stream stream, const std::string& lines);
  void on_taken(ActorId actor, std::size_t bytes);

  link::Io& io_;
  Processes& processes_;
  wire::Kept<wire::Join> node_;
  std::string key_;
  LinkId head_{};
  wire::Kept<wire::ClusterInfo> cluster_;
  std::map<ActorId, Worker> workers_;
  Action on_all_gone_;
};

}  // namespace rlrun::node

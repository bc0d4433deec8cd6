// Workers as real processes.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "base/child.hpp"
#include "runtime/node/executables.hpp"
#include "runtime/node/processes.hpp"
#include "runtime/service/server.hpp"

namespace rlrun::node {

class LocalProcesses final : public Processes {
 public:
  /// It runs in the service `io`. `daemon` is this process's own address.
  LocalProcesses(service::Server& server, link::Io& io, Address daemon)
      : server_(server), io_(io), executables_(io, std::move(daemon)) {}

  void start(wire::Kept<wire::WorkerBrief> brief, Listener& listener) override;
  void kill(ActorId actor) override;
  void hold_output(ActorId actor, bool held) override;
  void on_driver_ended(DriverId driver) override { executables_.forget(driver); }

 private:
  struct Output {
    Fd pipe;
    bool watched = false;
  };
  struct Process {
    ActorId actor;
    Listener& listener;
    std::optional<Child> child{};
    std::array<Output, 2> output{};  ///< By `Stream`.
    bool held = false;
  };
  using ProcessPtr = std::shared_ptr<Process>;

  void launch(const ProcessPtr& process, wire::WorkerBrief::Reader brief,
              const Executables::Executable& executable);
  void watch_output(const ProcessPtr& process, Stream stream);
  /// False if there was nothing.
  static bool read_output(Process& process, Stream stream);
  void finish(ActorId actor, const std::string& how);

  service::Server& server_;
  link::Io& io_;
  Executables executables_;
  std::map<ActorId, ProcessPtr> processes_;
};

}  // namespace rlrun::node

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
  struct Site {
    Address daemon;  ///< This process's own.
    std::string interface;
    std::vector<placement::Gpu> gpus;
  };

  /// It runs in the service `io`.
  LocalProcesses(service::Server& server, link::Io& io, Site site)
      : server_(server), io_(io), site_(std::move(site)), executables_(io, site_.daemon) {}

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
    Fd port{};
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
  Site site_;
  Executables executables_;
  std::map<ActorId, ProcessPtr> processes_;
};

}  // namespace rlrun::node

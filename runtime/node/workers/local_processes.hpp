// Runs workers as real operating-system processes. Each worker is the child of a small supervisor
// process, called its shim.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "runtime/node/programs/executables.hpp"
#include "runtime/node/programs/libraries.hpp"
#include "runtime/node/workers/oom_watch.hpp"
#include "runtime/node/workers/processes.hpp"
#include "runtime/node/workers/shims.hpp"
#include "runtime/service/server.hpp"

namespace rlrun::node {

class LocalProcesses final : public Processes {
 public:
  /// The facts about this node that are needed to start a worker.
  struct Site {
    Address daemon;  ///< This daemon's address.
    std::string interface;
    std::vector<placement::Gpu> gpus;
  };

  /// `io` is the event loop on which all of this object's methods must be called.
  LocalProcesses(service::Server& server, link::Io& io, Libraries& libraries, Site site);

  void start(wire::Kept<wire::WorkerSpec> spec, Listener& listener) override;
  void kill(ActorId actor) override;
  void ask_to_end(ActorId actor) override;
  void hold_output(ActorId actor, bool held) override;
  void drain_output(ActorId actor) override;
  void forget_drivers(const HasEnded& has_ended) override;
  [[nodiscard]] std::optional<Observation> observe(ActorId actor) const override;
  void set_lease(const LeaseTerm& term) override;

 private:
  /// The read end of a worker's stdout or stderr.
  struct Output {
    Fd pipe;
    bool watched = false;
  };
  /// One worker, from the request to start it until its process tree is gone.
  struct Process {
    ActorId actor;
    Listener& listener;
    std::optional<Tree> tree{};
    bool killed = false;
    Fd running_calls{};
    std::array<Output, 2> output{};  ///< The worker's stdout and stderr, indexed by `Stream`.
    bool held = false;
    Fd port{};
  };
  using ProcessPtr = std::shared_ptr<Process>;

  /// Obtains the worker's executable and then launches the worker. `copies` is the folder to which
  /// the executable's shared libraries were copied on this host, or empty if none were copied.
  void obtain_executable(const std::weak_ptr<Process>& weak,
                         const wire::Kept<wire::WorkerSpec>& spec,
                         const std::variant<std::string, Failure>& copies);
  void launch(const ProcessPtr& process, wire::WorkerSpec::Reader spec,
              const Executables::Executable& executable, const std::string& copies);
  void watch_output(const ProcessPtr& process, Stream stream);
  /// Reads from the pipe once and passes the bytes to the listener. Returns false if there were
  /// none.
  static bool read_output(Process& process, Stream stream);
  std::string explain(const Process& process, const Tree::End& end);
  void finish(ActorId actor, const std::string& how);

  service::Server& server_;
  link::Io& io_;
  Libraries& libraries_;
  Site site_;
  Executables executables_;
  Shims shims_;
  OomWatch oom_watch_;
  std::map<ActorId, ProcessPtr> processes_;
};

}  // namespace rlrun::node

// A machine: its launcher, the real services of its daemon, and workers that are no processes.
#pragma once

#include <list>

#include "runtime/node/services.hpp"
#include "simulation/worker.hpp"

namespace rlrun::simulation {

struct MachineSpec {
  int number = 0;  ///< The head's is 0.
  double cpus = 0;
  int gpus = 0;
  Duration node_timeout{};
  bool fences = true;  ///< Otherwise its workers outlive its lease: a planted bug.
};

class Daemon final : public node::Processes {
 public:
  /// `on_ended` runs when nothing of it is left.
  Daemon(Stage& stage, MachineSpec spec, std::uint32_t attempt,
         std::function<void(node::Ending)> on_ended);

  /// With all its workers.
  void die(node::Ending ending);
  void crash_any_worker();
  void pause_any_worker(Duration time);
  /// Tells the shims that their machine is stopped until then.
  void note_pause(TimePoint end) { resumed_ = std::max(resumed_, end); }
  [[nodiscard]] bool is_alive() const { return process_.is_alive(); }
  [[nodiscard]] std::size_t stored_bytes() const {
    return services_->store().local_store().stored_bytes();
  }

 private:
  void start(wire::Kept<wire::WorkerSpec> worker_spec, Listener& listener) override;
  void kill(ActorId actor) override;
  void hold_output(ActorId /*actor*/, bool /*held*/) override {}
  void drain_output(ActorId /*actor*/) override {}
  void forget_drivers(const node::HasEnded& /*has_ended*/) override {}
  [[nodiscard]] std::optional<node::Observation> observe(ActorId actor) const override;
  void set_lease(const node::LeaseTerm& term) override;

  [[nodiscard]] wire::Kept<wire::Join> describe(std::uint32_t attempt) const;
  void end_worker(ActorId actor, const Worker* which);
  void end_all_workers();
  void freeze(ActorId actor);

  Stage& stage_;
  MachineSpec spec_;
  std::function<void(node::Ending)> on_ended_;
  Process process_;
  link::Io& workers_io_ = process_.add_service();
  std::optional<node::Services> services_;
  Listener* listener_ = nullptr;
  TimePoint lease_end_{};
  TimePoint resumed_{};
  std::set<ActorId> frozen_;
  std::map<ActorId, wire::Kept<wire::WorkerSpec>> unborn_;
  std::list<Worker> all_workers_;
  std::map<ActorId, Worker*> workers_;
};

class Machine {
 public:
  Machine(Stage& stage, MachineSpec spec) : stage_(stage), spec_(spec) { start_daemon(); }

  Daemon& daemon() { return daemons_.back(); }
  /// For good, launcher and all.
  void crash();

 private:
  void start_daemon();

  Stage& stage_;
  MachineSpec spec_;
  std::list<Daemon> daemons_;
  bool crashed_ = false;
};

}  // namespace rlrun::simulation

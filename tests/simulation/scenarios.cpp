#include "simulation/scenarios.hpp"

#include "simulation/workload.hpp"

namespace rlrun::simulation {

namespace {

constexpr Duration kTimeToSettle = 300s;

void settle(Stage& stage, const char* when) {
  stage.world.run(kTimeToSettle, [&] { return !stage.checker.unanswered(); });
  const auto token = stage.checker.unanswered();
  require(!token, "C2: request {} has no answer {}", token.value_or(0), when);
}

void await(Stage& stage, const Driver& driver) {
  require(stage.world.run(10s, [&] { return driver.is_ready(); }), "a driver does not start");
}

class Scenario {
 public:
  explicit Scenario(const Settings& settings)
      : stage_(settings.seed, settings.traced),
        gentle_(stage_.checker.gentle = world_.one_in(4)),
        timeout_(gentle_ || world_.one_in(2) ? 10s : 2s),
        nodes_(1 + world_.below(4)),
        cluster_(stage_, nodes_, timeout_, settings.bug) {}

  std::uint64_t run() {
    while (cluster_.machines.size() < nodes_) cluster_.add_machine(4, 2);
    world_.run(200ms);
    for (std::size_t count = world_.one_in(4) ? 2 : 1; count > 0; --count) {
      await(stage_, workloads_.emplace_back(stage_, fmt::format("driver{}", count)).driver());
    }
    work();
    world_.run(next_suspension_ - world_.now());
    // Whatever waits for room gets it.
    for (int spare = 0; spare < 2; ++spare) cluster_.add_machine(200, 200);
    settle(stage_, "after the faults have ended");
    for (Workload& workload : workloads_) workload.drain_channel();
    settle(stage_, "from a channel");
    end();
    return world_.steps();
  }

 private:
  void work() {
    const std::size_t calm = 2 + world_.below(8);
    for (std::size_t turns = 20 + world_.below(40); turns > 0; --turns) {
      Workload& workload = world_.pick(workloads_);
      workload.driver().io.post([&workload] { workload.do_something(); });
      // Some steps later, so that it strikes in the middle of what follows.
      if (world_.one_in(calm)) world_.after_steps(world_.below(80), [this] { strike(); });
      world_.run(world_.up_to(world_.one_in(8) ? (gentle_ ? 100ms : timeout_) : 20ms));
    }
    world_.call_off_ambushes();
  }

  void strike() {
    const int number = static_cast<int>(world_.below(nodes_));
    Machine& machine = cluster_.machines[number];
    if (world_.one_in(5)) return pause(number);
    const std::size_t fault = world_.below(gentle_ ? 5 : 12);
    world_.trace("fault {} on machine {}", fault, number);
    if (fault < 2) return cluster_.kill_head();
    if (fault < 4) return stage_.network.break_any_link();
    if (fault < 6) {
      const int other = world_.one_in(3) ? static_cast<int>(world_.below(nodes_)) : -1;
      return stage_.network.cut(number, other, world_.up_to(gentle_ ? 1s : 3 * timeout_));
    }
    if (fault < 9) return machine.daemon().crash_any_worker();
    if (fault < 11) return machine.daemon().die(node::Ending::cut_off);
    if (number != 0) return machine.crash();
    if (workloads_.size() > 1) workloads_.back().driver().process.kill();
  }

  /// S7: no call may notice a pause of the head, or of all processes.
  void pause(int number) {
    const Duration time = world_.up_to(3 * timeout_);
    const std::size_t whose = world_.below(gentle_ ? 2 : 4);
    world_.trace("pause {} on machine {} for {:g} s", whose, number, in_seconds(time));
    if (whose == 2) return cluster_.pause_machine(number, time);
    if (whose == 3) return cluster_.machines[number].daemon().pause_any_worker(time);
    // These do not overlap, since the SIGCONT that ends one would end the other.
    if (world_.now() < next_suspension_) return;
    next_suspension_ = world_.now() + time + timeout_;
    if (whose == 0) return cluster_.pause_head(time);
    // Slurm reaches the nodes one after another.
    for (int each = 0; std::cmp_less(each, nodes_); ++each) {
      world_.after(world_.up_to(timeout_ / 10), [this, each, time] {
        cluster_.pause_machine(each, time + world_.up_to(timeout_ / 10));
      });
    }
  }

  void end() {
    stage_.checker.gentle = false;  // Actors that end with their driver may have calls to others.
    if (world_.one_in(3)) world_.after_steps(world_.below(80), [this] { cluster_.kill_head(); });
    for (Workload& workload : workloads_) {
      if (workload.driver().is_ready()) workload.driver().close();
    }
    settle(stage_, "at a driver's end");
    world_.call_off_ambushes();
    // Until the head knows of every loss, it may take this driver for one on a lost node.
    world_.run(4 * timeout_);
    Driver& janitor = janitor_.emplace(stage_, "janitor");
    await(stage_, janitor);
    for (const Workload& workload : workloads_) {
      for (const ActorId actor : workload.detached()) {
        janitor.ask([&](wire::Builder message) { message.setKill(raw(actor)); });
      }
    }
    janitor.close();
    settle(stage_, "at the end");
    world_.run(timeout_ + 5s);
    cluster_.require_nothing_left();
  }

  Stage stage_;
  World& world_ = stage_.world;
  bool gentle_;
  Duration timeout_;
  std::size_t nodes_;
  Cluster cluster_;
  std::deque<Workload> workloads_;
  std::optional<Driver> janitor_;
  TimePoint next_suspension_{};
};

}  // namespace

std::uint64_t run_seed(const Settings& settings) { return Scenario(settings).run(); }

std::uint64_t run_large(const Settings& settings, std::size_t nodes) {
  constexpr std::size_t kActorsPerNode = 20;
  Stage stage(settings.seed, settings.traced);
  Cluster cluster(stage, nodes, 10s, settings.bug);
  while (cluster.machines.size() < nodes) cluster.add_machine(kActorsPerNode + 1, 8);
  stage.world.run(200ms);
  Driver driver(stage, "driver");
  await(stage, driver);

  const SupervisorId supervisor{1};
  driver.supervise(supervisor, wire::Supervise::Strategy::ONE_FOR_ONE, static_cast<int>(nodes), {});
  std::vector<ActorId> actors;
  for (std::size_t group = 0; group < kActorsPerNode; ++group) {
    driver.spawn(
        nodes, false, {},
        [&](wire::Spawn::Builder spawn) {
          wire::write(spawn.initRequest(), {.resources = {1, group < 4 ? 1.0 : 0.0}});
          spawn.setSupervisor(raw(supervisor));
          spawn.setRetry(true);
          spawn.setSnapshot(true);
        },
        [&](const auto& ids) { std::ranges::copy(ids, std::back_inserter(actors)); });
  }
  settle(stage, "to a spawn");
  const auto call_all = [&] {
    std::vector<refs::FuturePtr> results;
    results.reserve(actors.size());
    for (const ActorId actor : actors)
      results.push_back(driver.call(driver.submitter(actor), actor, false, Method::add));
    settle(stage, "from an actor");
    for (const refs::FuturePtr& result : results) {
      if (const Failure* failure = result->failure())
        require(false, "a call failed: {}", failure->text);
    }
    require(stage.checker.workers() == kActorsPerNode * nodes, "{} actors are alive",
            stage.checker.workers());
  };
  call_all();
  cluster.kill_head();
  for (std::size_t number = 1; number < nodes; number += 100) cluster.machines[number].crash();
  call_all();
  driver.close();
  settle(stage, "at the driver's end");
  stage.world.run(15s);
  cluster.require_nothing_left();
  return stage.world.steps();
}

std::size_t run_object_stream(const Settings& settings, std::size_t calls) {
  Stage stage(settings.seed, settings.traced);
  stage.checker.gentle = true;
  Cluster cluster(stage, 1, 10s, settings.bug);
  cluster.add_machine(4, 0);
  stage.world.run(200ms);
  Driver driver(stage, "driver");
  await(stage, driver);
  std::vector<ActorId> actors;
  driver.spawn(2, false, {}, [](auto /*spawn*/) {}, [&](const auto& ids) { actors = ids; });
  settle(stage, "to a spawn");
  const auto call = [&](ActorId actor, Method method, std::vector<refs::FuturePtr> refs) {
    return driver.call(driver.submitter(actor), actor, false, method, {}, std::move(refs));
  };
  const auto make_and_pass = [&] {
    call(actors.at(1), Method::keep, {call(actors.at(0), Method::make, {})});
    settle(stage, "from an actor");
  };
  make_and_pass();
  const std::size_t before = cluster.messages_to_head();
  for (std::size_t made = 0; made < calls; made += 2) make_and_pass();
  return cluster.messages_to_head() - before;
}

}  // namespace rlrun::simulation

// bench_head NODES: the limits of a real head. It runs as the PROGRAM of a cluster, and adds light
// stand-ins for nodes, with 20 actors each. It speaks the runtime's own protocols.
#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <csignal>
#include <list>

#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "measure.hpp"
#include "processes.hpp"
#include "runtime/caller/client.hpp"
#include "runtime/discovery/find.hpp"
#include "stand_in_node.hpp"

namespace bench {
namespace {

using namespace rlrun;
using namespace std::chrono_literals;

constexpr std::size_t kActorsPerNode = 20;
constexpr std::size_t kObjectsPerNode = 100;
constexpr Duration kPatience = 120s;

double cpu_seconds(int pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw Error("the head is gone");
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

class HeadBench {
 public:
  explicit HeadBench(std::size_t nodes)
      : count_(nodes), prefix_(fmt::format("head_of_{}_", nodes)) {}

  void run() {
    open_driver();
    measure("join", count_, [this] { join(); });
    measure("spawn", count_ * kActorsPerNode, [this] { spawn(); });
    measure("object", count_ * kObjectsPerNode, [this] { share_objects(); });
    stay_idle();
    report(prefix_ + "private_mib", static_cast<double>(status_of(head_pid(), "RssAnon")) / 1024);
    restart();
    stay_idle();
    const auto summary = ask([](wire::Builder message) { message.setGetSummary(); });
    report(prefix_ + "false_deaths", static_cast<double>(summary->getSummary().getLostNodes() +
                                                         summary->getSummary().getDeaths()));
    measure("kill", count_ * kActorsPerNode,
            [this] { ask([](wire::Builder message) { message.setCloseDriver(); }); });
    each_node([](StandInNode& node, const Action& done) { node.depart(), done(); });
  }

 private:
  wire::Kept<wire::Message> ask(const link::RpcClient::Build& build) {
    return head_.ask(build, kPatience);
  }
  int head_pid() { return head_.cluster(kPatience)->getHeadPid(); }

  /// Reports the time of `phase`, and the head's CPU time for each of its units of work.
  void measure(const std::string& name, std::size_t units, const Action& phase) {
    const int pid = head_pid();
    const double before = cpu_seconds(pid);
    report(fmt::format("{}{}s_s", prefix_, name), seconds_of(phase));
    report(fmt::format("{}{}_cpu_us", prefix_, name),
           1e6 * (cpu_seconds(pid) - before) / static_cast<double>(units));
  }

  /// Starts `step` on all nodes at once, and waits until each has called its second argument.
  void each_node(const std::function<void(StandInNode&, const Action&)>& step) {
    link::Lock lock = nodes_loop_.lock();
    std::size_t left = nodes_.size();
    for (StandInNode& node : nodes_) step(node, [&] { --left; });
    if (!nodes_loop_.wait(lock, deadline_after(kPatience), [&] { return left == 0; })) {
      throw Error(fmt::format("{} nodes got no answer", left));
    }
  }

  void open_driver() {
    const ClientId id{random_number() | 1U};
    const auto answer = ask([&](wire::Builder message) {
      message.initOpenDriver().setClient(raw(id));
      message.getOpenDriver().setMachine(wire::text(link::machine_id()));
    });
    driver_.emplace(head_.loop.network(), head_.control, answer->getDriver(),
                    caller::Client::Identity{id, true, 0, random_number()});
    const Environment variables = current_environment();
    ask([&](wire::Builder message) {
      wire::write(message.initProgram().initEnvironment(variables.size()), variables);
    });
    head_.loop.start_io_thread();
    nodes_loop_.start_io_thread();
  }

  void join() {
    Address address = wire::read(head_.cluster()->getHead());
    address.machine = "elsewhere";
    {
      const link::Lock lock = nodes_loop_.lock();
      while (nodes_.size() < count_) nodes_.emplace_back(nodes_loop_.network(), address);
    }
    each_node([](StandInNode& node, const Action& done) { node.join(kActorsPerNode + 1, done); });
  }

  /// Spawns a group with one actor for each of `count` nodes, and returns when they will be alive.
  std::vector<refs::FuturePtr> spawn_group(std::size_t count) {
    std::vector<ActorId> ids(count);
    std::ranges::generate(ids, [&] { return ids_.next<ActorId>(); });
    ask([&](wire::Builder message) {
      auto spawn = message.initSpawn();
      spawn.setDriver(raw(driver_->driver));
      wire::write(spawn.initActors(count), ids);
      spawn.setGrouped(true);
      spawn.setType("StandIn");
      spawn.setConstructor(1);
      wire::write(spawn.initRequest(), {.resources = {.custom = {{StandInNode::kSlot, 1}}}});
    });
    const link::Lock lock = head_.loop.lock();
    std::vector<refs::FuturePtr> starts;
    for (const ActorId id : ids) {
      driver_->caller.submitter(id, "a stand-in")
          .await_alive(starts.emplace_back(refs::Future::pending("a start")));
    }
    return starts;
  }

  void await(const std::vector<refs::FuturePtr>& starts) {
    link::Lock lock = head_.loop.lock();
    for (const refs::FuturePtr& start : starts) {
      if (!head_.loop.wait(lock, deadline_after(kPatience), [&] { return start->settled(); })) {
        throw Error("an actor has not started");
      }
      if (const Failure* failure = start->failure()) failure->raise();
    }
  }

  void spawn() {
    std::vector<refs::FuturePtr> starts;
    for (std::size_t group = 0; group < kActorsPerNode; ++group) {
      std::ranges::move(spawn_group(count_), std::back_inserter(starts));
    }
    await(starts);
  }

  /// Each node publishes objects, one at a time, and then holds those of the node before it.
  void share_objects() {
    each_node([](StandInNode& node, const Action& done) { node.announce(kObjectsPerNode, done); });
    const StandInNode* before = &nodes_.back();
    each_node([&](StandInNode& node, const Action& done) {
      node.hold(*std::exchange(before, &node), done);
    });
  }

  /// Lasts longer than the default `--node-timeout`.
  void stay_idle() {
    constexpr std::chrono::seconds kIdle{12};
    const int pid = head_pid();
    const double before = cpu_seconds(pid);
    std::this_thread::sleep_for(kIdle);
    report(prefix_ + "idle_cpu_percent", 100 * (cpu_seconds(pid) - before) / in_seconds(kIdle));
  }

  /// Reports the times from a SIGKILL until the head has journaled a spawn, until that actor is
  /// alive, and until the links of all nodes are answered again.
  void restart() {
    kill(head_pid(), SIGKILL);
    const TimePoint killed = steady_now();
    const auto report_since = [&](const char* name) {
      report(prefix_ + name, in_seconds(steady_now() - killed));
    };
    const std::jthread driver([&] {
      const auto starts = spawn_group(1);
      report_since("restart_to_answer_s");
      await(starts);
      report_since("restart_to_new_actor_s");
    });
    each_node([](StandInNode& node, const Action& done) { node.ping(done); });
    report_since("restart_to_all_nodes_s");
    report(prefix_ + "restart_cpu_s", cpu_seconds(head_pid()));
  }

  std::size_t count_;
  std::string prefix_;
  IdSource ids_{random_number()};
  discovery::HeadClient head_{discovery::find_cluster({})};
  std::optional<caller::Client> driver_;
  std::list<StandInNode> nodes_;
  link::Loop nodes_loop_{head_.credentials};
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const auto nodes = rlrun::parse_number<std::size_t>(argc == 2 ? argv[1] : "");
    if (!nodes) throw rlrun::Error("give the number of nodes");
    rlrun::raise_descriptor_limit();
    // It is never destroyed, since its threads run until the process ends.
    (new bench::HeadBench(*nodes))->run();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    _exit(0);
  } catch (const std::exception& error) {
    std::cerr << "bench_head: " << error.what() << '\n';
    _exit(1);
  }
}

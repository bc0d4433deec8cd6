// Faults on separate hosts. The launchers meet at an address, so that Slurm has no say.
#include <list>

#include "base/os/files.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

namespace json = boost::json;

class Faults : public Bed {
 protected:
  /// The head is on node1, and the other nodes are labelled role=worker.
  Running& launch(const Words& flags, const Words& program) {
    for (const std::string host : {"node1", "node2", "node3"}) {
      launchers_.push_back(
          start_on(host, Words{"rlrun", "--symmetric", "--address", "node1:7000", "--min-nodes",
                               "3", "--label", host == "node1" ? "role=head" : "role=worker"} +
                             flags + Words{"--"} + program));
    }
    return launchers_.front();
  }

  [[nodiscard]] json::value status() const {
    return json::parse(on("node1", {"rlrun", "status", "--json"}).output);
  }
  [[nodiscard]] bool all_nodes_are_alive() const {
    return std::ranges::all_of(status().at("nodes").as_array(),
                               [](const auto& node) { return node.at("state") == "alive"; });
  }
  static std::string text(const json::value& value) { return value.as_string().c_str(); }

  /// Cuts off the ledger's node until the ledger is back elsewhere. Returns how long that took.
  Duration move_ledger_by_a_cut() {
    const json::value old = actor("ledger");
    const std::string host = text(old.at("node"));
    control({"cut", host});
    const TimePoint start = steady_now();
    EXPECT_TRUE(eventually([&] { return actor("ledger").at("node") != old.at("node"); }));
    const Duration taken = steady_now() - start;
    EXPECT_FALSE(signal("0", host, old.at("pid")));
    control({"heal", host});
    EXPECT_TRUE(eventually([&] { return all_nodes_are_alive(); }));
    return taken;
  }

  void kill_and_cut_for(Duration time) {
    const auto kill_actor = [&](const std::string& name) {
      const json::value victim = actor(name);
      std::ignore = signal("KILL", text(victim.at("node")), victim.at("pid"));
    };
    const TimePoint end = steady_now() + time;
    for (int round = 0; steady_now() < end; ++round) {
      const auto pause = [&] { std::this_thread::sleep_for(50ms * (1 + round % 7)); };
      kill_actor("ledger");
      pause();
      kill_actor(fmt::format("caller{}", round % 4));
      EXPECT_TRUE(signal("KILL", "node1", status().at("head_pid")));
      pause();
      const json::value node = status().at("nodes").at(round % 3);
      EXPECT_TRUE(signal("KILL", text(node.at("hostname")), node.at("pid")));
      pause();
      EXPECT_TRUE(eventually(
          [&] { return status().at("nodes").at(round % 3).at("pid") != node.at("pid"); }));
      if (round % 8 == 3) move_ledger_by_a_cut();
    }
  }

  void expect_exact_ledger() {
    user_.folder.write("stop", "");
    const Outcome outcome = launchers_.front().finish();
    EXPECT_THAT(outcome, ExitsWith(0, " adds count exactly once"));
    std::cout << outcome.output.substr(
        outcome.output.rfind('\n', outcome.output.find(" adds count")) + 1);
    for (Running& launcher : launchers_) EXPECT_THAT(launcher.finish(), ExitsWith(0));
    EXPECT_THAT(leftovers(), IsEmpty());
  }

  std::list<Running> launchers_;
};

TEST_F(Faults, C3_EveryAnsweredAddCountsOnceWhateverIsKilledOrCutOff) {
  ASSERT_TRUE(launch({"--node-timeout", "4"}, {"ledger"}).says("adding"));
  kill_and_cut_for(60s);
  expect_exact_ledger();
}

TEST_F(Faults, C3_EveryAnsweredAddCountsOnceInPythonToo) {
  const Words program = python_with_rlrun() + Words{SOURCE_DIR "/tests/programs/ledger.py"};
  ASSERT_TRUE(launch({"--node-timeout", "4"}, program).says("adding"));
  kill_and_cut_for(20s);
  expect_exact_ledger();
}

TEST_F(Faults, C2_ACrashLosesNoAnswerThatWasWaitingForItsBatch) {
  EXPECT_THAT(launch({}, {"burst", "crash"}).finish(), ExitsWith(0, "100 answered"));
}

TEST_F(Faults, C2_ACallThatHangsHoldsBackNoEarlierAnswer) {
  EXPECT_THAT(launch({}, {"burst", "hang"}).finish(), ExitsWith(0, "100 answered"));
}

TEST_F(Faults, S3_ACutNodesActorIsFencedAndMovesAndTheNodeComesBack) {
  ASSERT_TRUE(launch({}, {"ledger"}).says("adding"));
  fmt::print("the ledger was back after {:.2f} s\n", in_seconds(move_ledger_by_a_cut()));
  expect_exact_ledger();
}

TEST_F(Faults, S3_AShortCutCostsNothing) {
  Running& head = launch({}, {"ledger"});
  ASSERT_TRUE(head.says("adding"));
  const std::string host = text(actor("ledger").at("node"));
  control({"cut", host});
  std::this_thread::sleep_for(2s);
  control({"heal", host});
  expect_exact_ledger();
  EXPECT_THAT(head.output(), Not(HasSubstr("rlrun:")));
}

TEST_F(Faults, C3_LinksThatAreResetResume) {
  Running& head = launch({}, {"ledger"});
  ASSERT_TRUE(head.says("adding"));
  const std::string host = text(actor("ledger").at("node"));
  for (int round = 0; round < 20; ++round) {
    const Outcome reset =
        on(host, {"ss", "--kill", "--tcp", "--no-header", "state", "established"});
    if (round == 0 && reset.output.find("10.77.") == std::string::npos) {
      GTEST_SKIP() << "this kernel cannot destroy sockets";
    }
    std::this_thread::sleep_for(100ms);
  }
  expect_exact_ledger();
  EXPECT_THAT(head.output(), Not(HasSubstr("rlrun:")));
}

TEST_F(Faults, S6_WhenTheHeadsNodeFallsSilentTheOthersEnd) {
  ASSERT_TRUE(launch({"--node-timeout", "2", "--join-timeout", "8"}, {"ledger"}).says("adding"));
  control({"cut", "node1"});
  control({"crash", "node1"});
  EXPECT_THAT(launchers_.back().finish(),
              ExitsWith(1, "node3 leaves the cluster: cannot reach the head"));
}

using Heavy = Faults;

TEST_F(Heavy, S3_BusyCoresASaturatedLinkAndAStalledLogCauseNoDeath) {
  for (const char* host : {"node2", "node3"}) {
    ASSERT_THAT(on(host, {"tc", "qdisc", "add", "dev", "eth0", "root", "tbf", "rate", "10mbit",
                          "burst", "32kb", "latency", "400ms"}),
                ExitsWith(0));
  }
  std::list<Running> hogs;
  while (hogs.size() < 2 * std::thread::hardware_concurrency()) {
    hogs.push_back(user_.start({"timeout", "300", "sh", "-c", "while :; do :; done"}));
  }
  Running& head =
      launch({}, {"sh", "-c", "under_load | { until [ -e read ]; do sleep 1; done; wc -c; }"});
  EXPECT_TRUE(eventually(
      [&] {
        return head.output().find("bytes arrived") != std::string::npos ||
               head.output().find("died") != std::string::npos;
      },
      3 * kPatience));
  user_.folder.write("read", "");
  EXPECT_THAT(head.finish(), ExitsWith(0, "50000000 bytes arrived"));
  EXPECT_THAT(head.output(), Not(HasSubstr("failure")));
}

}  // namespace
}  // namespace rlrun::test

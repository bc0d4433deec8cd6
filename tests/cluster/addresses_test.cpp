// Symmetric mode without Slurm, on networks that make an address hard to guess.
#include <fmt/format.h>

#include <list>

#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class Addresses : public Bed {
 protected:
  /// N is the node's number.
  void on_each_node(const std::string& script) const {
    for (const std::string& node : nodes_) {
      ASSERT_THAT(on(node, {"env", "N=" + node.substr(4), "sh", "-ec", script}), ExitsWith(0));
    }
  }

  /// The head's outcome. The driver calls each node, and fetches an object from it.
  [[nodiscard]] Outcome meet(const std::string& flags, const std::string& variables = "") const {
    std::list<Running> launchers;
    for (const std::string& node : nodes_) {
      launchers.push_back(start_on(
          node,
          {"env", "N=" + node.substr(4), "sh", "-c",
           fmt::format(
               "exec env {} rlrun --symmetric {} -- sh -c 'roll_call compare && rlrun doctor'",
               variables, flags)}));
    }
    const Outcome head = launchers.front().finish();
    for (Running& each : launchers) EXPECT_THAT(each.finish(), ExitsWith(0));
    return head;
  }
};

TEST_F(Addresses, HostsMeetAtAnAddressWithATokenAndNoSharedFiles) {
  std::list<Running> sessions;
  for (const char* host : {"node3", "node1", "node2"}) {
    sessions.push_back(start_on(
        "login",
        {"ssh", host, "RLRUN_TOKEN=secret RLRUN_HOME=/run/scratch/home", kRlrun,
         "--symmetric --address node1:7000 --min-nodes 3 --", test_program("api_actors")}));
  }
  for (Running& session : sessions) EXPECT_THAT(session.finish(), ExitsWith(0));
  expect_nothing_left();
}

TEST_F(Addresses, AHostsOwnNameMayResolveToLoopback) {
  on_each_node(
      R"(sed "s/.* node$N$/127.0.1.1 node$N/" /etc/hosts >/run/hosts; mount --bind /run/hosts /etc/hosts)");
  EXPECT_THAT(meet("--address node1:7000 --min-nodes 3"), ExitsWith(0, "10.77.0.101 on eth0"));
}

TEST_F(Addresses, NodesNeedNoNamesAndMayAllHaveTheSame) {
  on_each_node(": >/run/hosts; mount --bind /run/hosts /etc/hosts; hostname same");
  EXPECT_THAT(meet("--address 10.77.0.101:7000 --min-nodes 3"), ExitsWith(0, "reaches 2"));
}

TEST_F(Addresses, WithAnInterfaceNamedAllTrafficUsesIt) {
  const std::string bed = user_.environment.at("TESTBED_NAME");
  ASSERT_THAT(user_.run({"sh", "-ec", R"(
      ip -n $0-switch link add br1 up type bridge
      for n in 1 2 3; do
        ip -n $0-switch link add fast$n up master br1 type veth peer name fast0 netns $0-node$n
      done)",
                         bed}),
              ExitsWith(0));
  // The names and the default route lead to the network that then carries nothing.
  on_each_node(
      "ip address add 10.78.0.$N/24 dev fast0; ip link set fast0 up; ip route add default via "
      "10.77.0.100");
  for (const std::string& node : nodes_) control({"cut", node});
  EXPECT_THAT(meet("--address 10.78.0.1:7000 --min-nodes 3 --interface fast0 --trusted-network"),
              AllOf(ExitsWith(0, "10.78.0.3 on fast0"), ExitsWith(0, "ucx tcp/fast0")));
}

TEST_F(Addresses, WhenUcxPicksANetworkThatCarriesNothingTheLinksTakeOver) {
  // As with separate rails: each node has a port in this subnet, and none reaches another.
  on_each_node(
      "ip link add rail0 up type veth peer name stub0; ip link set stub0 up; "
      "ip address add 10.79.0.$N/24 dev rail0; for peer in 1 2 3; do [ $peer = $N ] || "
      "ip neighbour add 10.79.0.$peer lladdr 02:00:00:00:01:0$peer dev rail0; done");
  user_.environment["UCX_NET_DEVICES"] = "rail0";
  EXPECT_THAT(meet("--address node1:7000 --min-nodes 3 --trusted-network"),
              AllOf(ExitsWith(0, "the same on node3"), ExitsWith(0, "so the TLS links take over")));
}

TEST_F(Addresses, NodesMayHaveOnlyIpv6) {
  on_each_node("ip -4 address flush dev eth0; ip address add fd77::$N/64 dev eth0 nodad");
  EXPECT_THAT(meet("--address '[fd77::1]:7000' --min-nodes 3 --trusted-network"),
              AllOf(ExitsWith(0, "fd77::3 on eth0"), ExitsWith(0, "ucx tcp/eth0")));
}

TEST_F(Addresses, ASkyPilotTaskNeedsOnlyAToken) {
  const std::string task =
      "SKYPILOT_NODE_IPS='10.77.0.101\n10.77.0.102\n10.77.0.103' SKYPILOT_NODE_RANK=$((N - 1)) "
      "SKYPILOT_TASK_ID=sky-2026-01-01_demo_1 SKYPILOT_NUM_GPUS_PER_NODE=2 "
      "RLRUN_HOME=/run/scratch/home";
  EXPECT_THAT(meet("", task + " RLRUN_TOKEN=secret"),
              AllOf(ExitsWith(0, "the same on node3"), ExitsWith(0, "2 offered")));

  const auto alone = [&](const std::string& number) {
    return start_on("node" + number,
                    {"env", "N=" + number, "sh", "-c",
                     "exec env " + task + " rlrun --symmetric --join-timeout 5 -- true"});
  };
  Running head = alone("1");
  EXPECT_THAT(alone("2").finish(), ExitsWith(1, "give all of the task's nodes one RLRUN_TOKEN"));
  EXPECT_THAT(head.finish(), ExitsWith(1, "absent: 10.77.0.102, 10.77.0.103"));
}

TEST_F(Addresses, TheDoctorFindsTwoNodesThatCannotReachEachOther) {
  ASSERT_THAT(on("node2", {"ip", "route", "add", "blackhole", "10.77.0.103/32"}), ExitsWith(0));
  const Outcome outcome = on("login", {"rlrun", "doctor", "--hosts", "node[1-3]"});
  EXPECT_THAT(outcome, ExitsWith(1, "cannot reach node3 at 10.77.0.103"));
  EXPECT_THAT(outcome, ExitsWith(1, "cannot reach node2 at 10.77.0.102"));
}

}  // namespace
}  // namespace rlrun::test

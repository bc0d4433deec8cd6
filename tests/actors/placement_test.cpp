#include <arpa/inet.h>
#include <sys/socket.h>

#include "actors/probe.hpp"
#include "base/process/captured.hpp"

namespace rlrun::test {
namespace {

struct Keeper {
  PlacementGroup group;
};
RLRUN_ACTOR(Keeper);

int one() { return 1; }
RLRUN_TASK(one);

TEST(PlacementGroups, LastUntilTheLastHandleAndTheLastActorAreGone) {
  if (ran_in({.flags = {"--num-gpus", "2"}})) return;
  const PlacementSpec both{.bundles = {{.gpus = 1}, {.gpus = 1}}};
  PlacementGroup first = reserve(both);
  const auto keeper = spawn<Keeper>({}, first);
  const auto tenant = spawn<Probe>({.resources = {.gpus = 1}, .on = first[1]});
  first = {};
  const PlacementGroup second = reserve(both);
  const auto early = spawn<Probe>({.resources = {.gpus = 1}, .on = second});
  EXPECT_EQ(gpus_of(tenant), "1");

  keeper.kill();
  EXPECT_THAT(error_of<Timeout>([&] { second.wait(3s); }),
              HasSubstr("placement group #2 (needs 1 gpus; "));
  EXPECT_THAT(output_of({kRlrun, "status"}), AllOf(HasSubstr("placement group #2  needs 1 gpus"),
                                                   HasSubstr("its placement group needs 1 gpus")));
  tenant.kill();
  second.wait(kPatience);
  EXPECT_EQ(gpus_of(early), "0");
}

TEST(PlacementGroups, ATaskKeepsItsGroupAndItsWaitIsShown) {
  if (ran_in({.flags = {"--num-cpus", "1"}})) return;
  const auto blocker = spawn<Probe>({.resources = {.cpus = 1}});
  const auto result = task<&one>({.name = "late", .on = reserve({.bundles = {{.cpus = 1}}})});
  EXPECT_TRUE(eventually(
      [] { return output_of({kRlrun, "status"}).find("a worker for late") != std::string::npos; }));
  blocker.kill();
  EXPECT_EQ(result.get(kPatience), 1);
}

TEST(PlacementGroups, P4_MisuseFailsAtOnce) {
  if (ran_in({.flags = {"--num-cpus", "2"}})) return;
  EXPECT_THAT(error_of<Unplaceable>([] { std::ignore = reserve({.bundles = {{.cpus = 3}}}); }),
              HasSubstr("needs 3 cpus; the best node, " + nodes()[0].hostname + ", has 2"));
  EXPECT_THAT(error_of<Unplaceable>([] {
                std::ignore = reserve({std::vector<Resources>(2), Placement::strict_spread});
              }),
              HasSubstr("on a node each"));
  EXPECT_THAT(error_of<Error>([] { std::ignore = reserve({}); }), HasSubstr("not 0"));
  const PlacementGroup group = reserve({.bundles = {{.cpus = 1}}});
  EXPECT_THAT(error_of<Unplaceable>([&] { spawn<Probe>({.resources = {.cpus = 2}, .on = group}); }),
              HasSubstr("its bundle has 1"));
  EXPECT_THAT(error_of<Unplaceable>([&] { spawn_group<Probe>(2, {.on = group}); }),
              HasSubstr("needs bundle 1"));
  EXPECT_THAT(error_of<Error>([&] { group[1]; }), HasSubstr("no bundle 1"));
}

/// Meets the other ranks as torch.distributed does: rank 0 listens, and the others connect.
struct Rank {
  [[nodiscard]] bool meet() const {
    sockaddr_in master{AF_INET,
                       htons(std::stoi(environment.at("MASTER_PORT"))),
                       {inet_addr(environment.at("MASTER_ADDR").c_str())},
                       {}};
    const auto* address = reinterpret_cast<const sockaddr*>(&master);
    if (environment.at("RANK") != "0") {
      return eventually([&] {
        return connect(Fd(socket(AF_INET, SOCK_STREAM, 0)).get(), address, sizeof master) == 0;
      });
    }
    const Fd listener(socket(AF_INET, SOCK_STREAM, 0));
    const int on = 1;
    setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    check(bind(listener.get(), address, sizeof master), "bind");
    listen(listener.get(), 16);
    for (int peer = 1; peer < std::stoi(environment.at("WORLD_SIZE")); ++peer) {
      Fd(accept(listener.get(), nullptr, nullptr)).reset();
    }
    return true;
  }
  [[nodiscard]] std::string read(const std::string& name) const { return environment.at(name); }
  void die() const { _exit(std::stoi(environment.at("RANK"))); }

  Environment environment = current_environment();
};
RLRUN_ACTOR(Rank, meet, read, die);

TEST(Collective, RanksMeetAgainAfterARestart) {
  if (ran_in({.nodes = 2, .flags = {"--num-gpus", "2"}})) return;
  const auto ranks =
      spawn_group<Rank>(3, {.resources = {.gpus = 1},
                            .supervisor = supervise({.strategy = Restart::one_for_all}),
                            .collective = true});
  EXPECT_THAT(get(ranks.call_all<&Rank::read>("LOCAL_RANK")), ElementsAre("0", "1", "0"));
  EXPECT_THAT(get(ranks.call_all<&Rank::read>("LOCAL_WORLD_SIZE")), ElementsAre("2", "2", "1"));
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(get(ranks.call_all<&Rank::meet>(), kPatience), testing::Each(true));
    EXPECT_THROW(ranks[round].call<&Rank::die>().get(), Restarted);
  }
  EXPECT_THAT(error_of<Error>([&] { ranks.resize(2).get(); }), HasSubstr("cannot be resized"));
  EXPECT_THAT(error_of<Error>(
                  [] { spawn_group<Rank>(2, {.supervisor = supervise({}), .collective = true}); }),
              HasSubstr("one_for_all"));
}

TEST(Collective, P2_AGroupThatDoesNotFitYetHoldsNothing) {
  if (ran_in({.flags = {"--num-gpus", "3"}})) return;
  const Options options{.resources = {.gpus = 1}, .collective = true};
  const auto first = spawn_group<Probe>(2, options);
  const auto second = spawn_group<Probe>(2, options);
  EXPECT_THROW(second[0].call<&Probe::pid>().get(500ms), Timeout);
  for (const std::size_t rank : {0, 1}) first[rank].kill();
  EXPECT_EQ(gpus_of(second[0]), "0");
}

/// The tests of the cluster run these in a Slurm job: node1 and node2 share a switch.
class OnThreeHosts : public testing::Test {
  void SetUp() override {
    if (!variable("SLURM_TOPOLOGY_ADDR")) GTEST_SKIP() << "a test of the cluster runs this";
  }
};

TEST_F(OnThreeHosts, PackStaysUnderOneSwitch) {
  // With this, node3 has more room than node2.
  const auto bystander =
      spawn<Probe>({.resources = {.gpus = 1}, .on = Labels{{"hostname", "node2"}}});
  const auto ranks =
      spawn_group<Probe>(6, {.on = reserve({.bundles = std::vector<Resources>(6, {.gpus = 1})})});
  for (const Self& rank : get(ranks.call_all<&Probe::whoami>())) {
    EXPECT_EQ(rank.node.hostname, rank.rank < 4 ? "node1" : "node2");
  }
}

TEST_F(OnThreeHosts, CollectiveRanksMeet) {
  const auto ranks = spawn_group<Rank>(3, {.collective = true});
  EXPECT_THAT(get(ranks.call_all<&Rank::read>("LOCAL_RANK")), testing::Each("0"));
  EXPECT_THAT(get(ranks.call_all<&Rank::read>("NCCL_SOCKET_IFNAME")), testing::Each("eth0"));
  EXPECT_THAT(get(ranks.call_all<&Rank::meet>(), kPatience), testing::Each(true));
}

}  // namespace
}  // namespace rlrun::test

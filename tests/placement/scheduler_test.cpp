#include "placement/scheduler.hpp"

#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace placement;

/// A scheduler, and what it has decided. A request's ticket is its place in the order of asking.
struct Cluster {
  void add_node(double cpus, std::size_t gpus) {
    Offer offer = make_offer({"node" + std::to_string(++nodes), cpus, kMiB}, {}, {.gpus = gpus});
    offer.node.id = nodes;
    scheduler.add_node(offer);
    decide();
  }

  Ticket ask(const auto& request, Tenure tenure = Tenure::lasting, int depth = 0) {
    ++asked;
    scheduler.ask({Ticket{asked}, "#" + std::to_string(asked), asked, tenure, depth}, request);
    decide();
    return Ticket{asked};
  }
  Ticket cpus(double count, Tenure tenure = Tenure::lasting, int depth = 0) {
    return ask(Request{{.cpus = count}}, tenure, depth);
  }

  void end(Ticket ticket) {
    scheduler.withdraw(ticket);
    grants.erase(ticket);
    decide();
  }

  void decide() {
    const Decisions decisions = scheduler.decide();
    grants.insert(decisions.granted.begin(), decisions.granted.end());
    refusals.insert(decisions.refused.begin(), decisions.refused.end());
    recalled.insert(recalled.end(), decisions.recalled.begin(), decisions.recalled.end());
  }
  [[nodiscard]] bool has(Ticket ticket) const { return grants.contains(ticket); }

  Scheduler scheduler{};
  std::uint64_t nodes = 0;
  std::uint64_t asked = 0;
  std::map<Ticket, Grant> grants{};
  std::map<Ticket, std::string> refusals{};
  std::vector<Ticket> recalled{};
};

TEST(Scheduler, P2_NothingIsPromisedTwiceAndAllComesBack) {
  check_property(
      [] {
        Cluster cluster;
        for (int node = 0; node < 2; ++node) cluster.add_node(8, 4);
        const auto resources = [] {
          return Resources{*rc::gen::element(0.0, 0.5, 3.0),
                           *rc::gen::element(0.0, 0.25, 0.5, 1.0, 2.0)};
        };
        std::map<Ticket, Resources> live;
        Ticket group{};
        for (int step = 0; step < 60; ++step) {
          const int choice = *rc::gen::element(0, 1, 2, 3, 4, 5);
          const Resources wanted = resources();
          if (choice == 0) {
            live[group = cluster.ask(GroupRequest{
                     {wanted, resources()},
                     *rc::gen::element(Placement::pack, Placement::strict_spread)})] = {};
          }
          if (choice == 1) live[cluster.ask(Request{wanted, {}, group})] = wanted;
          if (choice == 2 || choice == 3) {
            live[cluster.ask(Request{wanted},
                             choice == 2 ? Tenure::lasting : Tenure::first_lease)] = wanted;
          }
          if (choice > 3 && !live.empty()) {
            cluster.end(live.extract((*rc::gen::elementOf(live)).first).key());
          }

          std::map<std::pair<NodeId, std::string>, double> shares;
          for (const auto& [ticket, grant] : cluster.grants) {
            if (grant.node == NodeId{}) continue;  // A group's own.
            RC_ASSERT((shares[{grant.node, "cpus"}] += live.at(ticket).cpus / 8) <= 1);
            for (const auto& gpu : grant.gpu_ids) {
              RC_ASSERT((shares[{grant.node, gpu}] += std::min(live.at(ticket).gpus, 1.0)) <= 1);
            }
          }
        }
        for (const auto& [ticket, wanted] : live) cluster.end(ticket);
        RC_ASSERT(cluster.has(cluster.ask(GroupRequest{{{8, 4}, {8, 4}}})));
      },
      500);
}

TEST(Scheduler, FractionsOfAGpuAddUpExactly) {
  for (const int parts : {3, 7, 10, 11, 100}) {
    Cluster cluster;
    cluster.add_node(1, 1);
    for (int i = 0; i <= parts; ++i) {
      EXPECT_EQ(cluster.has(cluster.ask(Request{{.gpus = 1.0 / parts}})), i < parts) << parts;
    }
  }
}

TEST(Scheduler, P2_TwoLargeGroupsGoOneAfterTheOther) {
  Cluster cluster;
  for (int node = 0; node < 3; ++node) cluster.add_node(4, 4);
  const GroupRequest large{std::vector<Resources>(8, {.gpus = 1})};
  const Ticket first = cluster.ask(large);
  const Ticket second = cluster.ask(large);
  EXPECT_TRUE(cluster.has(first));
  EXPECT_EQ(cluster.scheduler.reason(second), "needs 8 gpus; the whole cluster has 4 free");
  cluster.end(first);
  EXPECT_TRUE(cluster.has(second));
}

TEST(Scheduler, SmallRequestsCannotStarveALargeOneButMayHaveWhatItDoesNotWant) {
  Cluster cluster;
  cluster.add_node(8, 4);
  const Ticket old = cluster.ask(Request{{.gpus = 1}});
  const Ticket large = cluster.ask(GroupRequest{{{.cpus = 4, .gpus = 4}}});
  const Ticket small = cluster.ask(Request{{.gpus = 1}});
  EXPECT_EQ(cluster.scheduler.reason(large), "needs 4 gpus; node1 has 3 free");
  EXPECT_EQ(cluster.scheduler.reason(small), "waits behind #2, which asked first");
  EXPECT_TRUE(cluster.has(cluster.cpus(4)));
  cluster.end(old);
  EXPECT_TRUE(cluster.has(large));
  EXPECT_FALSE(cluster.has(small));
}

TEST(Scheduler, TasksUseClaimedCpusUntilOnlyTheyAreInTheWay) {
  Cluster cluster;
  cluster.add_node(4, 0);
  const Ticket actor = cluster.cpus(2);
  const Ticket large = cluster.cpus(4);
  const Ticket lease = cluster.cpus(1, Tenure::first_lease);
  EXPECT_TRUE(cluster.has(lease));
  EXPECT_THAT(cluster.recalled, IsEmpty());
  cluster.end(actor);
  EXPECT_THAT(cluster.recalled, ElementsAre(lease));
  EXPECT_FALSE(cluster.has(cluster.cpus(1, Tenure::further_lease)));
  cluster.end(lease);
  EXPECT_TRUE(cluster.has(large));
}

TEST(Scheduler, ALentCpuGoesToTheLendersOwnTasksButItsGpuToNobody) {
  Cluster cluster;
  cluster.add_node(1, 1);
  const Ticket parent = cluster.ask(Request{{1, 1}}, Tenure::first_lease);
  const Ticket sibling = cluster.cpus(1, Tenure::further_lease);
  const Ticket child = cluster.cpus(1, Tenure::first_lease, 1);
  cluster.scheduler.set_lent(parent, true);
  EXPECT_FALSE(cluster.has(cluster.ask(Request{{.gpus = 1}})));
  EXPECT_TRUE(cluster.has(child));
  EXPECT_FALSE(cluster.has(sibling));
}

TEST(Scheduler, P4_NothingIsRefusedWhileNodesAreExpected) {
  Cluster cluster{Scheduler(2)};
  cluster.add_node(8, 2);
  const Ticket actor = cluster.ask(Request{{.gpus = 8}});
  const Ticket group = cluster.ask(GroupRequest{{{.gpus = 8}}});
  const Ticket tenant = cluster.ask(Request{{}, {}, group});
  EXPECT_THAT(cluster.refusals, IsEmpty());
  cluster.add_node(8, 4);
  EXPECT_EQ(cluster.refusals[actor], "needs 8 gpus; the best node, node2, has 4");
  EXPECT_EQ(cluster.refusals[group], cluster.refusals[actor]);
  EXPECT_THAT(cluster.refusals[tenant], HasSubstr(cluster.refusals[actor]));
}

}  // namespace
}  // namespace rlrun::test

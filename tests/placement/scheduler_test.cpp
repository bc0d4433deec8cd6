#include "placement/scheduler.hpp"

#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace placement;

/// A scheduler, and what it has decided. A request's id is its place in the order of asking.
struct Cluster {
  void add_node(double cpus, std::size_t gpus) {
    NodeResources offer =
        make_offer({"node" + std::to_string(++nodes), cpus, kMiB}, {}, {.gpus = gpus});
    offer.node.id = nodes;
    scheduler.add_node(offer);
    decide();
  }

  RequestId ask(const auto& request, RequestKind request_kind = RequestKind::lasting,
                int depth = 0) {
    ++asked;
    scheduler.ask({RequestId{asked}, "#" + std::to_string(asked), asked, request_kind, depth},
                  request);
    decide();
    return RequestId{asked};
  }
  RequestId cpus(double count, RequestKind request_kind = RequestKind::lasting, int depth = 0) {
    return ask(Request{{.cpus = count}}, request_kind, depth);
  }

  void end(RequestId request_id) {
    scheduler.withdraw(request_id);
    grants.erase(request_id);
    decide();
  }

  void decide() {
    const Decisions decisions = scheduler.decide();
    grants.insert(decisions.granted.begin(), decisions.granted.end());
    refusals.insert(decisions.refused.begin(), decisions.refused.end());
    recalled.insert(recalled.end(), decisions.recalled.begin(), decisions.recalled.end());
  }
  [[nodiscard]] bool has(RequestId request_id) const { return grants.contains(request_id); }

  Scheduler scheduler{};
  std::uint64_t nodes = 0;
  std::uint64_t asked = 0;
  std::map<RequestId, Grant> grants{};
  std::map<RequestId, std::string> refusals{};
  std::vector<RequestId> recalled{};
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
        std::map<RequestId, Resources> live;
        RequestId group{};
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
            live[cluster.ask(Request{wanted}, choice == 2 ? RequestKind::lasting
                                                          : RequestKind::first_lease)] = wanted;
          }
          if (choice > 3 && !live.empty()) {
            cluster.end(live.extract((*rc::gen::elementOf(live)).first).key());
          }

          std::map<std::pair<NodeId, std::string>, double> allocations;
          for (const auto& [request_id, grant] : cluster.grants) {
            if (grant.node == NodeId{}) continue;  // A group's own.
            RC_ASSERT((allocations[{grant.node, "cpus"}] += live.at(request_id).cpus / 8) <= 1);
            for (const auto& gpu : grant.gpu_ids) {
              RC_ASSERT(
                  (allocations[{grant.node, gpu}] += std::min(live.at(request_id).gpus, 1.0)) <= 1);
            }
          }
        }
        for (const auto& [request_id, wanted] : live) cluster.end(request_id);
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
  const RequestId first = cluster.ask(large);
  const RequestId second = cluster.ask(large);
  EXPECT_TRUE(cluster.has(first));
  EXPECT_EQ(cluster.scheduler.reason(second), "needs 8 gpus; the whole cluster has 4 free");
  cluster.end(first);
  EXPECT_TRUE(cluster.has(second));
}

TEST(Scheduler, SmallRequestsCannotStarveALargeOneButMayHaveWhatItDoesNotWant) {
  Cluster cluster;
  cluster.add_node(8, 4);
  const RequestId old = cluster.ask(Request{{.gpus = 1}});
  const RequestId large = cluster.ask(GroupRequest{{{.cpus = 4, .gpus = 4}}});
  const RequestId small = cluster.ask(Request{{.gpus = 1}});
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
  const RequestId actor = cluster.cpus(2);
  const RequestId large = cluster.cpus(4);
  const RequestId lease = cluster.cpus(1, RequestKind::first_lease);
  EXPECT_TRUE(cluster.has(lease));
  EXPECT_THAT(cluster.recalled, IsEmpty());
  cluster.end(actor);
  EXPECT_THAT(cluster.recalled, ElementsAre(lease));
  EXPECT_FALSE(cluster.has(cluster.cpus(1, RequestKind::further_lease)));
  cluster.end(lease);
  EXPECT_TRUE(cluster.has(large));
}

TEST(Scheduler, ALentCpuGoesToTheLendersOwnTasksButItsGpuToNobody) {
  Cluster cluster;
  cluster.add_node(1, 1);
  const RequestId parent = cluster.ask(Request{{1, 1}}, RequestKind::first_lease);
  const RequestId sibling = cluster.cpus(1, RequestKind::further_lease);
  const RequestId child = cluster.cpus(1, RequestKind::first_lease, 1);
  cluster.scheduler.set_lent(parent, true);
  EXPECT_FALSE(cluster.has(cluster.ask(Request{{.gpus = 1}})));
  EXPECT_TRUE(cluster.has(child));
  EXPECT_FALSE(cluster.has(sibling));
}

TEST(Scheduler, P4_NothingIsRefusedWhileNodesAreExpected) {
  Cluster cluster{Scheduler(2)};
  cluster.add_node(8, 2);
  const RequestId actor = cluster.ask(Request{{.gpus = 8}});
  const RequestId group = cluster.ask(GroupRequest{{{.gpus = 8}}});
  const RequestId tenant = cluster.ask(Request{{}, {}, group});
  EXPECT_THAT(cluster.refusals, IsEmpty());
  cluster.add_node(8, 4);
  EXPECT_EQ(cluster.refusals[actor], "needs 8 gpus; the best node, node2, has 4");
  EXPECT_EQ(cluster.refusals[group], cluster.refusals[actor]);
  EXPECT_THAT(cluster.refusals[tenant], HasSubstr(cluster.refusals[actor]));
}

}  // namespace
}  // namespace rlrun::test

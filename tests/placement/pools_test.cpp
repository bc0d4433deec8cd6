#include <fmt/format.h>

#include "placement/scheduler.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

class Pools : public testing::Test {
 protected:
  void ask(const Resources& resources, const Labels& labels = {}) {
    scheduler_.ask(next_asker(), placement::Request{resources, {.labels = labels}});
  }
  placement::RequestInfo next_asker() {
    ++asked_;
    return {placement::RequestId{asked_}, "one", asked_};
  }
  void join(std::uint64_t id, const std::string& pool, double cpus) {
    placement::NodeResources offer = placement::make_offer({"host", cpus, kMiB}, {}, {});
    offer.node.id = id;
    offer.pool = pool;
    offer.only_by_name = pool.empty();
    scheduler_.add_node(offer);
  }
  std::string wanted() {
    EXPECT_THAT(scheduler_.decide().refused, IsEmpty());
    std::string text;
    for (const auto& [pool, count] : scheduler_.wanted_nodes())
      text += fmt::format("{} {};", count, pool);
    return text;
  }

  placement::Scheduler scheduler_{0, {{"cpu", {.gpus = 0}, 3}, {"gpu", {.cpus = 1, .gpus = 4}, 2}}};
  std::uint64_t asked_ = 0;
};

TEST_F(Pools, OneNodeIsWantedUntilItShowsWhatThePoolsNodesHave) {
  for (int count = 0; count < 5; ++count) ask({.cpus = 2});
  EXPECT_EQ(wanted(), "1 cpu;");
  EXPECT_EQ(scheduler_.why_infeasible(placement::Request{{.cpus = 5}}), std::nullopt);
  join(1, "cpu", 4);
  EXPECT_EQ(wanted(), "2 cpu;");
  EXPECT_THAT(scheduler_.why_infeasible(placement::Request{{.cpus = 5}}),
              testing::Optional(HasSubstr("has 4")));
  EXPECT_FALSE(scheduler_.is_idle(NodeId{1}));
}

TEST_F(Pools, P4_AGroupGetsAllTheNodesThatItNeedsOrIsRefused) {
  const auto gang = [](std::size_t size) {
    return placement::GroupRequest{std::vector(size, Resources{.gpus = 1})};
  };
  EXPECT_NE(scheduler_.why_infeasible(gang(9)), std::nullopt);
  scheduler_.ask(next_asker(), gang(5));
  EXPECT_EQ(wanted(), "2 gpu;");
}

TEST_F(Pools, TheLaunchingHostTakesOnlyWhatNamesIt) {
  join(1, "", 4);
  ask({}, {{"hostname", "host"}});
  EXPECT_EQ(wanted(), "");
  scheduler_.ask(next_asker(), placement::Request{.preferred = NodeId{1}});
  EXPECT_EQ(wanted(), "1 cpu;");
}

}  // namespace
}  // namespace rlrun::test

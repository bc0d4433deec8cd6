// The parts of the head that decide without I/O. tests/simulation runs the whole of it.
#include "runtime/head/objects/object_locations.hpp"
#include "runtime/head/tables/restart_budget.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Copies, ReadersThatComeTogetherFormAChain) {
  head::ObjectLocations copies;
  copies.add(NodeId{1});
  for (const int reader : {2, 3, 4, 5}) {
    EXPECT_EQ(copies.choose_source(NodeId(reader), {}), NodeId(reader - 1));
  }
  // Never a reader that comes later in the chain, which would wait for this one.
  EXPECT_EQ(copies.choose_source(NodeId{3}, {NodeId{2}}), NodeId{1});
  copies.remove(NodeId{1});
  EXPECT_EQ(copies.choose_source(NodeId{4}, {}), std::nullopt);
}

TEST(RestartBudget, ItCountsOnlyRecentRestarts) {
  head::RestartBudget budget({.max_restarts = 1, .within = 60s});
  EXPECT_TRUE(budget.spend(TimePoint{}).has_value());
  EXPECT_FALSE(budget.spend(TimePoint{} + 59s).has_value());
  EXPECT_TRUE(budget.spend(TimePoint{} + 60s).has_value());
}

TEST(RestartBudget, TheFirstRestartIsAtOnceAndLaterOnesBackOff) {
  head::RestartBudget budget({.max_restarts = 4, .within = 1h, .backoff = 1s});
  for (const Duration delay : {0s, 1s, 2s, 4s}) {
    EXPECT_EQ(budget.spend(TimePoint{}).value().delay, delay);
  }
}

TEST(RestartBudget, AllDeathsWithOneNodeCountAsOne) {
  head::RestartBudget budget({.max_restarts = 1, .within = 1h});
  EXPECT_TRUE(budget.spend(TimePoint{}, NodeId{1}).has_value());
  EXPECT_TRUE(budget.spend(TimePoint{}, NodeId{1}).has_value());
  EXPECT_FALSE(budget.spend(TimePoint{}, NodeId{2}).has_value());
}

}  // namespace
}  // namespace rlrun::test

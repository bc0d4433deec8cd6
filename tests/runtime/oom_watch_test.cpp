#include "runtime/node/workers/oom_watch.hpp"

#include "base/os/files.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using node::OomWatch;

TEST(OomWatch, TheKernelHasTheCountThatItReads) {
  EXPECT_THAT(read_file("/proc/vmstat"), testing::ContainsRegex("\noom_kill [0-9]+\n"));
  EXPECT_EQ(OomWatch::count_in("pgfault 5\noom_kill 12\nswap_ra 1\n"), 12);
}

TEST(OomWatch, AKillExplainsOneDeathAndOnlyForAWhile) {
  OomWatch watch(3);
  EXPECT_FALSE(watch.claim(3));
  EXPECT_TRUE(watch.claim(4));
  EXPECT_FALSE(watch.claim(4));
  watch.sample(TimePoint{}, 6);
  watch.sample(TimePoint{} + OomWatch::kMemory / 2, 6);
  EXPECT_TRUE(watch.claim(6));
  watch.sample(TimePoint{} + OomWatch::kMemory, 6);
  EXPECT_FALSE(watch.claim(6));
}

}  // namespace
}  // namespace rlrun::test

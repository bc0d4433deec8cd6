#include "runtime/link/spin_policy.hpp"

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(SpinPolicy, YieldsAtOnceOnlyBesideOtherWaiters) {
  link::SpinPolicy policy;
  const TimePoint start{1s};
  policy.record_yield(start, start + 300ns);
  EXPECT_FALSE(policy.shares_core());
  policy.record_yield(start, start + 5us);
  EXPECT_TRUE(policy.shares_core());
  EXPECT_TRUE(policy.may_yield(start + 5us));
}

TEST(SpinPolicy, LosesAtMostAFiftiethOfItsTimeToABusyProcess) {
  link::SpinPolicy policy;
  const TimePoint start{1s};
  policy.record_yield(start, start + 3ms);
  EXPECT_FALSE(policy.may_yield(start + 150ms));
  EXPECT_TRUE(policy.may_yield(start + 153ms));
}

}  // namespace
}  // namespace rlrun::test

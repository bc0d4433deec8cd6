#include <gmock/gmock.h>

#include "runtime/link/reconnect_policy.hpp"

namespace rlrun::link {
namespace {

using namespace std::chrono_literals;

constexpr TimePoint kFirstBreak{1h};

TEST(Reconnection, S7_TheTimeThatAPeerHeldAnAttemptOpenIsNoOutage) {
  ReconnectPolicy policy;
  ASSERT_TRUE(policy.after_break(kFirstBreak, 20s, true));
  EXPECT_TRUE(policy.after_break(kFirstBreak + 21s, 20s, true));
  EXPECT_TRUE(policy.after_break(kFirstBreak + 60s, 20s, true));
}

TEST(Reconnection, AttemptsThatTimeOutUseUpThePatience) {
  ReconnectPolicy policy;
  ASSERT_TRUE(policy.after_break(kFirstBreak, 20s, true));
  EXPECT_TRUE(policy.after_break(kFirstBreak + 10s, 20s, false));
  EXPECT_FALSE(policy.after_break(kFirstBreak + 21s, 20s, false));
}

TEST(Reconnection, APeerThatAlwaysHangsUpAtOnceIsGivenUp) {
  ReconnectPolicy policy;
  TimePoint now = kFirstBreak;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const auto pause = policy.after_break(now, 20s, true);
    if (!pause) break;
    now += *pause + 1ms;
  }
  EXPECT_GE(now, kFirstBreak + 20s);
  EXPECT_LT(now, kFirstBreak + 21s);
}

}  // namespace
}  // namespace rlrun::link

#include "support/running.hpp"

namespace rlrun::test {
namespace {

TEST(Runs, ARestartCountsHoweverManyEventsFollowIt) {
  const User user;
  std::string events = "{\"kind\":\"restart\"}\n";
  for (int drops = 0; drops < 5000; ++drops) events += "{\"kind\":\"drop\"}\n";
  user.folder.write("long/events.jsonl", events);
  user.folder.write("long/metrics.jsonl", "{\"step\":7}\n");
  user.folder.write("long/configs/run.toml", "");
  EXPECT_THAT(user.run({kRlrun, "runs", "long"}).output,
              testing::ContainsRegex("step +restarts\nlong +unfinished +7 +1\n"));
}

}  // namespace
}  // namespace rlrun::test

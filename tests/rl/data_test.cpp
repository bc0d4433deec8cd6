#include <rlrun/rl/data.hpp>

#include "rl/reverse_digits.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

std::vector<double> advantages_of(const std::vector<double>& rewards) {
  return rl::grpo({.episodes = std::vector<rl::Episode>(rewards.size())}, rewards,
                  rl::Logprobs(rewards.size()))
      .advantages;
}

TEST(Grpo, AnAdvantageIsInUnitsOfTheSampleDeviation) {
  const double unit = 0.5 + 1e-4;
  EXPECT_THAT(advantages_of({1, 0, 0, 0}),
              testing::Pointwise(testing::DoubleEq(),
                                 {0.75 / unit, -0.25 / unit, -0.25 / unit, -0.25 / unit}));
  EXPECT_THAT(advantages_of({1, 1}), ElementsAre(0, 0));
  EXPECT_THAT(advantages_of({1}), ElementsAre(0));
}

TEST(ReverseDigits, AnEpochHasEachInputOnceAndNoneThatIsHeldOut) {
  const rl::ReverseDigits task({.sampling = {.batch_size = 8000}});
  std::set<std::string> seen;
  for (long step = 0; step < 9; ++step) {
    for (const rl::Prompt& prompt : task.prompts(step)) {
      EXPECT_TRUE(seen.insert(prompt.text).second);
    }
  }
  for (const rl::Prompt& example : task.warm_up_examples(0)) {
    EXPECT_TRUE(seen.contains(example.text));
  }
  for (const rl::Prompt& prompt : task.held_out()) EXPECT_TRUE(seen.insert(prompt.text).second);
  EXPECT_EQ(seen.size(), 10'000);
}

}  // namespace
}  // namespace rlrun::test

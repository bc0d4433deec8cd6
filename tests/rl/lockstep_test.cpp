#include "rl/rollout/group_batcher.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

void say_seven(const std::vector<rl::Episode*>& episodes) {
  for (rl::Episode* episode : episodes) episode->turns.push_back({true, 0, "7", {7}});
}

TEST(GroupBatcher, R4_ABatchHasEveryEpisodeThatGoesOnHoweverSlowItsTools) {
  std::atomic<int> begun = 0;
  std::vector<std::size_t> batches;
  const auto episodes = rl::GroupBatcher(4, 1).run(
      [&](rl::Dialogue& dialogue) {
        for (int turns = begun++; turns > 0; --turns) {
          std::this_thread::sleep_for(dialogue.seed() % 5 * 1ms);
          dialogue.observe("1=");
          EXPECT_EQ(dialogue.generate(), "7");
        }
      },
      [&](const std::vector<rl::Episode*>& batch) {
        batches.push_back(batch.size());
        say_seven(batch);
      });
  EXPECT_THAT(batches, ElementsAre(3, 2, 1));
  const rl::Episode longest = std::ranges::max(episodes, {}, &rl::Episode::policy_tokens);
  EXPECT_EQ(longest.turns.size(), 6);
}

TEST(GroupBatcher, TheFirstErrorEndsTheWholeGroup) {
  std::atomic<int> begun = 0;
  const auto play = [&](rl::Dialogue& dialogue) {
    if (++begun == 3) throw Error("the tool broke");
    for (dialogue.observe("1=");;) dialogue.generate();
  };
  EXPECT_EQ(error_of<Error>([&] { rl::GroupBatcher(4, 1).run(play, say_seven); }),
            "the tool broke");
  EXPECT_EQ(error_of<Error>([&] {
              rl::GroupBatcher(4, 1).run(play,
                                         [](const auto&) { throw Error("the engine broke"); });
            }),
            "the engine broke");
  EXPECT_THAT(
      error_of<Error>([] { rl::GroupBatcher(1, 1).run(&rl::Dialogue::generate, say_seven); }),
      HasSubstr("must begin with `observe`"));
}

}  // namespace
}  // namespace rlrun::test

// What `Run::hire` gives to each kind of constructor.
#include <rlrun/rl.hpp>

#include <fmt/format.h>

#include "driver/driver.hpp"

namespace rlrun::test {
namespace {

struct Bare {
  static int answer() { return 42; }
};
RLRUN_ACTOR(Bare, answer);

struct WithAssets {
  WithAssets(const rl::Config& /*config*/, const rl::RunAssets& assets)
      : has_base_(!assets.base.empty()) {}

  [[nodiscard]] bool has_base() const { return has_base_; }

 private:
  bool has_base_;
};
RLRUN_ACTOR(WithAssets, has_base);

/// A user's reward that builds on the built-in one, and takes only the config.
struct Doubled {
  explicit Doubled(const rl::Config& config) : reward(config) {}

  [[nodiscard]] double score(const rl::Prompt& prompt, const rl::Episode& episode) const {
    return 2 * reward.score(prompt, episode);
  }

  rl::BuiltInReward reward;
};
using DoublingJudge = rl::Scorer<Doubled>;
RLRUN_ACTOR(DoublingJudge, score);

class Hiring : public testing::Test {
 protected:
  Scratch folder_;
  std::string file_ = folder_.write(
      "run.toml", fmt::format("warm_up.steps = 0\nroles.rollout.replicas = 1\noutput_dir = '{}'",
                              folder_ / "out"));
  std::array<char*, 2> arguments_{file_.data(), file_.data()};
  rl::Run run_{session(), 2, arguments_.data()};
};

TEST_F(Hiring, OnlyTheTrainerAndTheReferenceGetTheBaseModelsWeights) {
  for (const std::string role : {"trainer", "reference", "rollout", "reward"}) {
    EXPECT_EQ(run_.hire<WithAssets>(role).call_any<&WithAssets::has_base>().get(),
              role == "trainer" || role == "reference")
        << role;
  }
}

TEST_F(Hiring, AConstructorMayTakeOnlyTheConfigOrNothing) {
  EXPECT_EQ(run_.hire<Bare>("rollout").call_any<&Bare::answer>().get(), 42);
  const rl::Samples samples{{.answer = "1"}, {{{{.from_policy = true, .text = "1"}}}}};
  EXPECT_THAT(run_.hire<DoublingJudge>("reward").call_any<&DoublingJudge::score>(samples).get(),
              ElementsAre(2));
}

}  // namespace
}  // namespace rlrun::test

#include "support/training.hpp"

#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class SlurmTraining : public Bed {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
    std::filesystem::create_directory_symlink(SOURCE_DIR "/examples", user_.folder / "examples");
    Bed::SetUp();
  }

  void kill_actor(const std::string& job, const std::string& name) const {
    const auto status = status_of(job);
    const auto* actor = live_actor(status, name);
    ASSERT_NE(actor, nullptr) << status;
    EXPECT_THAT(on(std::string(actor->at("node").as_string()),
                   {"kill", "-KILL", boost::json::serialize(actor->at("pid"))}),
                ExitsWith(0));
  }

  void expect_to_learn(const std::string& job) const {
    ASSERT_THAT(finish(job), ExitsWith(0));
    EXPECT_LT(run_.accuracies().front(), 0.3);
    EXPECT_GE(run_.accuracies().back(), 0.9);
    EXPECT_EQ(run_.steps().size(), 81);
    EXPECT_THAT(leftovers(), IsEmpty());
  }

  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(SlurmTraining, TheExampleLearnsWithRolesOnAllThreeNodes) {
  expect_to_learn(submit_file("examples/grpo/reverse.sbatch"));
  EXPECT_EQ(run_.events("start").size(), 5);
  for (const char* node : {" on node1", " on node2", " on node3"}) {
    EXPECT_THAT(run_.events("start"), testing::Contains(HasSubstr(node)));
  }
  EXPECT_THAT(run_.events("death"), IsEmpty());
}

TEST_F(SlurmTraining, WithRewardsShuffledItLearnsNothing) {
  const std::string job = submit(
      "exec rlrun --symmetric -- rlrun train examples/grpo/reverse.toml --set "
      "orchestrator.shuffle_rewards=true");
  ASSERT_THAT(finish(job), ExitsWith(0));
  EXPECT_THAT(run_.accuracies(), AllOf(testing::SizeIs(9), testing::Each(testing::Lt(0.3))));
}

TEST_F(SlurmTraining, AKilledRolloutAndAKilledRewardComeBack) {
  const std::string job = submit_file("examples/grpo/reverse.sbatch");
  ASSERT_TRUE(run_.reaches_step(5)) << output_of_job(job);
  kill_actor(job, "rollout/1");
  kill_actor(job, "reward/0");
  expect_to_learn(job);
  EXPECT_THAT(run_.events("death"),
              ElementsAre(testing::MatchesRegex("rollout/1 on node.*died of SIGKILL.*"),
                          testing::MatchesRegex("reward/0 on node.*died of SIGKILL.*")));
  EXPECT_THAT(run_.events("restart"),
              testing::UnorderedElementsAre(HasSubstr("rollout/1"), HasSubstr("reward/0")));
}

}  // namespace
}  // namespace rlrun::test

// Roles that die, hang, lie or change in number, on one node.
#include <random>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class PipelineFaults : public testing::Test {
 protected:
  [[nodiscard]] Outcome run_with(const std::string& fault, const Words& settings) const {
    return user_.run(Words{"env", "FAULT=" + fault} + kNumbered + set(settings));
  }

  /// In the history that survives.
  [[nodiscard]] std::multiset<long> trained_prompts() const {
    std::multiset<long> prompts;
    for (const auto& [step, groups] : run_.batches()) {
      for (const auto& group : groups) prompts.insert(group.at("prompt").as_int64());
    }
    return prompts;
  }

  void expect_the_weights_of(const Words& settings) const {
    ASSERT_THAT(run_with("", settings + Words{"output_dir=whole"}), ExitsWith(0));
    EXPECT_EQ(run_.weights(), TrainingRun(user_.folder / "whole").weights());
  }

  User user_;
  TrainingRun run_{user_.folder / "out"};
};

TEST_F(PipelineFaults, R3_WithStalenessAndKillsEachPromptIsTrainedOnOnce) {
  Running running = user_.start(
      kNumbered + set({"orchestrator.batch_size=4", "max_steps=100", "max_staleness=2",
                       "ckpt.interval=3", "roles.rollout.replicas=2", "roles.trainer.replicas=2"}));
  std::mt19937 random(1);
  long step = 0;
  for (const char* name : {"trainer/1", "rollout/0", "reward/0", "trainer/0"}) {
    const int pid = pid_of_actor(user_, name);
    ASSERT_TRUE(run_.reaches_step(step += 2 + static_cast<long>(random() % 8)));
    kill(pid, SIGKILL);
  }
  ASSERT_THAT(running.finish(), ExitsWith(0));
  EXPECT_THAT(trained_prompts(), testing::ElementsAreArray(steps_to(99)));
  EXPECT_EQ(run_.steps(), steps_to(100));
  EXPECT_THAT(run_.events("rollback"), Not(IsEmpty()));
  EXPECT_EQ(std::ranges::max(run_.figures("staleness")), 2);
}

TEST_F(PipelineFaults, R3_WithOversamplingAndAKillEachPromptIsTrainedOnOnce) {
  Running running = user_.start(
      kNumbered +
      set({"orchestrator.batch_size=8", "orchestrator.oversampling_factor=2", "max_steps=45",
           "max_staleness=2", "ckpt.interval=4", "roles.rollout.concurrency=8"}));
  const int pid = pid_of_actor(user_, "trainer/0");
  ASSERT_TRUE(run_.reaches_step(6));
  kill(pid, SIGKILL);
  ASSERT_THAT(running.finish(), ExitsWith(0));
  const std::multiset<long> prompts = trained_prompts();
  EXPECT_EQ(std::set(prompts.begin(), prompts.end()).size(), 90);
  EXPECT_EQ(run_.total("dropped_prompts"), 0);
  EXPECT_THAT(run_.figures("carried_prompts"), testing::Each(2));
  EXPECT_THAT(run_.figures("staleness"), testing::Each(testing::Le(2)));
  EXPECT_THAT(run_with("", {"orchestrator.oversampling_factor=2"}),
              ExitsWith(1, "set max_staleness to 1 or more"));
}

TEST_F(PipelineFaults, AnOversamplingStepDoesNotWaitForASlowPrompt) {
  ASSERT_THAT(run_with("hang-first",
                       {"orchestrator.batch_size=8", "max_steps=3", "max_staleness=3",
                        "orchestrator.oversampling_factor=1.5", "roles.rollout.concurrency=8"}),
              ExitsWith(0));
  EXPECT_EQ(trained_prompts().size(), 6);
  EXPECT_EQ(run_.total("dropped_prompts"), 0);
}

TEST_F(PipelineFaults, ReplacementsGoAheadOfLaterSteps) {
  ASSERT_THAT(run_with("", {"max_staleness=3", "orchestrator.drop_uniform_groups=true"}),
              ExitsWith(0));
  ASSERT_GT(run_.figures("dropped_prompts").front(), 0);
  const std::string steps = read_file(user_.folder / "sampled.txt");
  EXPECT_LT(steps.rfind('0'), steps.find('3'));
}

/// A run whose driver is killed after step 15, which is 15 steps after its checkpoint.
class Replay : public PipelineFaults {
 protected:
  void break_off(const Words& more = {}) const {
    ASSERT_THAT(run_with("killed-at-15", settings_ + more), Not(ExitsWith(0)));
    std::filesystem::remove(user_.folder / "sampled.txt");
  }

  /// Returns the steps, from 1, for which an engine has sampled.
  [[nodiscard]] std::set<long> sampled_steps() const {
    std::set<long> steps;
    const std::string text = read_file(user_.folder / "sampled.txt");
    for (const std::string_view line : split_lines(text))
      steps.insert(*parse_number<long>(line) + 1);
    return steps;
  }

  const Words settings_{"max_steps=18", "ckpt.interval=100", "orchestrator.batch_size=4"};
};

TEST_F(Replay, R10_ANewStartSamplesNoCollectedBatchAndEndsWithTheUnbrokenWeights) {
  const Words more{"orchestrator.drop_uniform_groups=true",
                   "orchestrator.length_penalty.output_tokens=0.3"};
  break_off(more);
  ASSERT_THAT(run_with("", settings_ + more), ExitsWith(0));
  EXPECT_THAT(sampled_steps(), testing::ElementsAre(16, 17, 18));
  EXPECT_EQ(run_.total("replayed"), 15);
  expect_the_weights_of(settings_ + more);
  EXPECT_GT(run_.total("dropped_uniform"), 0);
  for (const char* name : {"reward_mean", "dropped_prompts"})
    EXPECT_EQ(run_.figures(name), TrainingRun(user_.folder / "whole").figures(name));
}

TEST_F(Replay, R10_ATornBatchIsSampledAgainAndSoAreThoseAfterIt) {
  break_off();
  std::filesystem::resize_file(run_ / "batches/step_14.jsonl", 100);
  ASSERT_THAT(run_with("", settings_), ExitsWith(0));
  EXPECT_THAT(sampled_steps(), testing::ElementsAre(14, 15, 16, 17, 18));
  expect_the_weights_of(settings_);
}

TEST_F(Replay, R8_NothingIsReplayedUnderOtherSettings) {
  break_off();
  const Words other = settings_ + Words{"trainer.optim.lr=1e-3", "ckpt.allow_changes=true"};
  ASSERT_THAT(run_with("", other), ExitsWith(0));
  EXPECT_EQ(sampled_steps().size(), 18);
}

TEST_F(PipelineFaults, R10_AKilledTrainerCostsAtMostOneStepsSampling) {
  const Words settings{"max_steps=60", "ckpt.interval=100", "orchestrator.batch_size=4"};
  Running running = user_.start(kNumbered + set(settings));
  const int pid = pid_of_actor(user_, "trainer/0");
  ASSERT_TRUE(run_.reaches_step(12));
  kill(pid, SIGKILL);
  ASSERT_THAT(running.finish(), ExitsWith(0));
  EXPECT_GE(run_.total("replayed"), 12);
  const auto groups = [&] {
    return std::ranges::count(read_file(user_.folder / "sampled.txt"), '\n');
  };
  const long broken = groups();
  expect_the_weights_of(settings);
  const long unbroken = groups() - broken;
  EXPECT_LE(broken, unbroken + unbroken / 60);
}

TEST_F(PipelineFaults, ARolloutAndARewardThatNeverReturnAreDroppedAndReplaced) {
  ASSERT_THAT(run_with("hang", {"roles.rollout.deadline=3", "roles.reward.deadline=3"}),
              ExitsWith(0, "drops prompt"));
  EXPECT_EQ(trained_prompts().size(), 100);
  EXPECT_EQ(trained_prompts().count(13) + trained_prompts().count(31), 0);
  EXPECT_GE(run_.total("dropped_overdue"), 2);
  EXPECT_EQ(run_.events("drop").size(), run_.total("dropped_prompts"));
}

TEST_F(PipelineFaults, R2_AFrozenEngineCostsOnePromptAndStopsNoOther) {
  // It stops itself, since a signal from here might find it between two calls.
  user_.environment["FAULT"] = "freeze";
  Running running = user_.start(
      kNumbered + set({"max_steps=12", "roles.rollout.replicas=2", "roles.rollout.deadline=3",
                       "roles.reward.deadline=3", "roles.reference.deadline=3"}));
  ASSERT_THAT(running.finish(), ExitsWith(0, "stopped for longer than its call_limit of 3 s"));
  EXPECT_EQ(run_.total("dropped_overdue"), 1);
}

TEST_F(PipelineFaults, S3_AStoppedTrainerIsReplacedAtItsDeadline) {
  const Words settings{"max_steps=20", "roles.trainer.deadline=4"};
  Running running = user_.start(kNumbered + set(settings));
  const int pid = pid_of_actor(user_, "trainer/0");
  ASSERT_TRUE(run_.reaches_step(1));
  kill(pid, SIGSTOP);
  ASSERT_THAT(running.finish(), ExitsWith(0, "going back"));
  expect_the_weights_of(settings);
}

TEST_F(PipelineFaults, S7_AStopIsHeardWhileATrainerHangs) {
  Running running = user_.start(kNumbered + set({"max_steps=100000", "ckpt.interval=1"}));
  const int pid = pid_of_actor(user_, "trainer/0");
  ASSERT_TRUE(run_.reaches_step(1));
  kill(pid, SIGSTOP);
  running.signal(SIGTERM);
  EXPECT_THAT(running.finish().output, HasSubstr("the same command resumes the run"));
}

TEST_F(PipelineFaults, RollbacksThatMakeNoProgressEndTheRun) {
  EXPECT_THAT(run_with("always-lost", {}),
              ExitsWith(1, "gone back 10 times without getting past step 2"));
}

TEST_F(PipelineFaults, R4_TheOnlyNodesDaemonMayDie) {
  Running running = user_.start(kNumbered + set({"max_steps=30"}));
  const int daemon = user_.status().at("nodes").at(0).at("pid").to_number<int>();
  ASSERT_TRUE(run_.reaches_step(2));
  kill(daemon, SIGKILL);
  ASSERT_THAT(running.finish(), ExitsWith(0, "going back"));
  expect_the_weights_of({"max_steps=30"});
}

TEST_F(PipelineFaults, WhenEveryEngineFailsTheRunEndsWithTheirError) {
  for (const std::string fault : {"throw", "die"}) {
    const Outcome outcome =
        run_with(fault, {"roles.rollout.max_restarts=2", "output_dir=" + fault});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output.substr(outcome.output.rfind("rlrun: ")),
                HasSubstr("the engine broke"));
    EXPECT_EQ(TrainingRun(user_.folder / fault).steps(), steps_to(1));
  }
}

TEST_F(PipelineFaults, R1_WhatAnEngineMakesWithOldWeightsIsNeverTrainedOn) {
  ASSERT_THAT(run_with("stale", {"max_staleness=1"}), ExitsWith(0, "were 2 steps old"));
  for (const auto& [step, groups] : run_.batches()) {
    EXPECT_EQ(groups.size(), 25);
    for (const auto& group : groups) EXPECT_GE(group.at("version").as_int64(), step - 1);
  }
  EXPECT_GT(run_.total("dropped_stale"), 10);
}

TEST_F(PipelineFaults, R6_WhatIsNotFiniteIsCountedAndReported) {
  EXPECT_THAT(run_with("nan", {}),
              AllOf(ExitsWith(0, "a reward was nan"), ExitsWith(0, "step 2 skips an update")));
  EXPECT_GE(run_.total("dropped_not_finite"), 1);
  EXPECT_THAT(run_.figures("skipped_updates"), ElementsAre(0, 1, 0, 0));
  EXPECT_TRUE(std::isfinite(run_.figures("loss").back()));
}

TEST_F(PipelineFaults, R4_LostWeightsTakeTheRunBackAndChangeNothing) {
  ASSERT_THAT(run_with("lost", {}), ExitsWith(0, "going back from step 2"));
  expect_the_weights_of({});
}

TEST_F(PipelineFaults, R4_GroupsThatGrowAndShrinkChangeNothing) {
  Running running = user_.start(kNumbered + set({"max_steps=60"}));
  ASSERT_TRUE(run_.reaches_step(1));
  for (const auto& [rollouts, rewards] : {std::pair("3", "2"), std::pair("2", "1")}) {
    EXPECT_THAT(user_.run({kRlrun, "scale", "rollout", rollouts}), ExitsWith(0));
    EXPECT_THAT(user_.run({kRlrun, "scale", "reward", rewards}), ExitsWith(0));
    pid_of_actor(user_, "rollout/" + std::to_string(std::stoi(rollouts) - 1));
    ASSERT_TRUE(run_.reaches_step(run_.steps().back() + 2));
  }
  EXPECT_EQ(live_actor(user_.status(), "rollout/2"), nullptr);
  EXPECT_THAT(user_.run({kRlrun, "scale", "trainer", "2"}), ExitsWith(1, "cannot be resized"));
  EXPECT_THAT(user_.run({kRlrun, "scale", "rolout", "2"}), ExitsWith(1, "no group 'rolout'"));
  ASSERT_THAT(running.finish(), ExitsWith(0));
  expect_the_weights_of({"max_steps=60", "roles.rollout.concurrency=8"});
}

}  // namespace
}  // namespace rlrun::test

// `rlrun train` on one node.
#include <csignal>

#include "base/files.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

const Words kTrain{kRlrun, "train", kReverseToml};
const Words kTinyRun{"--set", "max_steps=1", "--set", "warm_up.steps=0"};

TEST(Train, AKilledTrainerChangesNeitherTheWeightsNorTheMetricsSteps) {
  const User user;
  const Words shorter = kTrain + Words{"--set", "max_steps=60", "--set", "warm_up.steps=150"};
  ASSERT_THAT(
      user.run(shorter + Words{"--set", "output_dir=whole", "--set", "roles.rollout.replicas=1"}),
      ExitsWith(0));

  Running running = user.start(shorter + Words{"--set", "output_dir=broken"});
  const TrainingRun broken(user.folder / "broken");
  ASSERT_TRUE(broken.reaches_step(12));
  const auto status = user.status();
  const auto* trainer = live_actor(status, "trainer/0");
  ASSERT_NE(trainer, nullptr);
  kill(trainer->at("pid").to_number<int>(), SIGKILL);
  ASSERT_THAT(running.finish(), ExitsWith(0, "died of SIGKILL (restart 1 of 10)"));

  const TrainingRun whole(user.folder / "whole");
  EXPECT_EQ(broken.events("rollback").size(), 1);
  EXPECT_EQ(broken.steps(), whole.steps());
  EXPECT_TRUE(broken.weights() == whole.weights());
}

TEST(Train, WritesItsFolderAndKeepsAnEarlierRun) {
  const User user;
  ASSERT_THAT(user.run(kTrain + kTinyRun + Words{"--set", "seed=7"}), ExitsWith(0));
  const std::filesystem::path out = user.folder / "outputs/reverse";
  for (const char* file :
       {"events.jsonl", "logs/trainer-0.log", "final/config.json", "configs/hosts.txt"}) {
    EXPECT_TRUE(std::filesystem::exists(out / file)) << file;
  }
  const auto line = read_json_lines(out / "metrics.jsonl").at(1).as_object();
  for (const char* key :
       {"step", "reward_mean", "loss", "kl", "time_sample", "time_train", "eval_accuracy"}) {
    EXPECT_TRUE(line.contains(key)) << key;
  }

  // The resolved settings alone repeat the run.
  std::filesystem::copy(out / "configs/run.toml", user.folder / "again.toml");
  ASSERT_THAT(user.run({kRlrun, "train", "again.toml"}), ExitsWith(0, "earlier/1"));
  EXPECT_TRUE(TrainingRun(out).weights() == TrainingRun(out / "earlier/1").weights());
}

TEST(Train, AFolderThatALiveRunHasIsRefused) {
  const User user;
  const Running first = user.start(kTrain + Words{"--set", "warm_up.steps=1000000"});
  ASSERT_TRUE(first.says("Making the base model"));
  EXPECT_THAT(user.run(kTrain), ExitsWith(1, "another run is writing to"));
}

TEST(Train, ABadConfigGetsOneMessage) {
  const User user;
  user.folder.write("torn.toml", "max_steps = 3\n[model\n");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"torn.toml"}, "rlrun: torn.toml:2: "},
      {{"absent.toml"}, "cannot read absent.toml: No such file"},
      {{}, "no config file is named"},
      {{kReverseToml, "--set", "max_step=1"}, "did you mean 'max_steps'?"},
      {{kReverseToml, "--set", "orchestrator.batch_size=100"},
       "must be a multiple of the 8 rollouts_per_example"},
      {{kReverseToml, "--set", "model.name=Qwen/Qwen3-4B"}, "the only model is 'tiny-llama'"},
      {{kReverseToml, "--set", "roles.trainer.gpus=64"}, "trainer/0 needs 64 gpus"}};
  for (const auto& [arguments, text] : cases) {
    const Outcome outcome = user.run(Words{kRlrun, "train"} + arguments);
    EXPECT_THAT(outcome, ExitsWith(1, text));
    EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 1) << outcome;
  }
}

}  // namespace
}  // namespace rlrun::test

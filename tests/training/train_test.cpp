// `rlrun train` on one node.
#include <csignal>

#include "base/text.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

TEST(Train, WritesItsFolder) {
  const User user;
  ASSERT_THAT(user.run(kTrain + set({"max_steps=1", "warm_up.steps=0", "seed=7"})), ExitsWith(0));
  const TrainingRun run(user.folder / "outputs/reverse");
  for (const char* file :
       {"events.jsonl", "logs/trainer-0.log", "final/config.json", "configs/hosts.txt"}) {
    EXPECT_TRUE(std::filesystem::exists(run / file)) << file;
  }
  const auto line = read_json_lines(run / "metrics.jsonl").at(1).as_object();
  for (const char* key :
       {"step", "reward_mean", "loss", "kl", "time_sample", "time_train", "eval_accuracy"}) {
    EXPECT_TRUE(line.contains(key)) << key;
  }

  // The resolved settings alone repeat the run.
  ASSERT_THAT(user.run({kRlrun, "train", run / "configs/run.toml", "--set", "output_dir=again"}),
              ExitsWith(0));
  EXPECT_EQ(TrainingRun(user.folder / "again").weights(), run.weights());
}

class Recipe : public testing::TestWithParam<std::string> {};

TEST_P(Recipe, Learns) {
  const User user;
  const std::string& name = GetParam();
  const Words recipe = name.ends_with(".toml") ? Words{SOURCE_DIR "/examples/grpo/" + name}
                                               : set({"trainer.loss.type=" + name});
  ASSERT_THAT(user.run(kTrain + recipe + set({"max_steps=30"})), ExitsWith(0));
  const TrainingRun run(user.folder / "outputs/reverse");
  EXPECT_GE(run.accuracies().back(), run.accuracies().front() + 0.2);
}

INSTANTIATE_TEST_SUITE_P(Train, Recipe, testing::Values("dapo.toml", "ppo.toml", "dr_grpo"));

TEST(Train, CartPoleReachesItsGoalWhoeverIsKilled) {
  const User user;
  const Words cartpole{BUILD_DIR "/bin/cartpole"};
  const Outcome whole = user.run(cartpole);
  ASSERT_THAT(whole, ExitsWith(0));
  const std::string last = whole.output.substr(whole.output.rfind("over "));
  EXPECT_GE(std::stod(last.substr(last.find(':') + 1)), 475);

  Running broken = user.start(cartpole);
  ASSERT_TRUE(broken.says("update 1:"));
  // Or it might end before the kills.
  broken.signal(SIGSTOP);
  for (const char* name : {"learner", "player/0"}) kill(pid_of_actor(user, name), SIGKILL);
  broken.signal(SIGCONT);
  const Outcome outcome = broken.finish();
  EXPECT_THAT(outcome, AllOf(ExitsWith(0, last), ExitsWith(0, "learner on")));
  for (const std::string& line : split(whole.output, '\n')) {
    EXPECT_THAT(outcome.output, HasSubstr(line));
  }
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
      {{kReverseToml, "--set", "model.name=Qwen/Qwen3-4B"},
       "'warm_up.steps' is only for tiny-llama"},
      {{kReverseToml, "--set", "orchestrator.env[0].id=regex"},
       "pattern' is needed for the environment 'regex'"},
      {{kReverseToml, "--set", "orchestrator.env[0].args.url=/"},
       "is not for the environment 'reverse-digits'"},
      {{kReverseToml, "--set", "inference.backend=sglang", "--set", "weight_broadcast.type=nccl"},
       "only from files"},
      {{kReverseToml, "--set", "trainer.loss.type=DPO"}, "one of: dapo, grpo, dr_grpo, ppo"},
      {{kReverseToml, "--set", "weight_broadcast.type=nccl"}, "needs roles.trainer.gpus"}};
  for (const auto& [arguments, text] : cases) {
    const Outcome outcome = user.run(Words{kRlrun, "train"} + arguments);
    EXPECT_THAT(outcome, ExitsWith(1, text));
    EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 1) << outcome;
  }
  EXPECT_THAT(user.run(kTrain + set({"roles.trainer.gpus=64", "warm_up.steps=0"})),
              ExitsWith(1, "needs 64 gpus"));
}

}  // namespace
}  // namespace rlrun::test

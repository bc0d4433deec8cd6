// Runs with an outside engine: the real llama-server, and tests/engines/stand_in.py for SGLang.
// The real vLLM's are in tests/cluster.
#include <cmath>
#include <thread>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

using testing::Each;
using testing::Lt;

class Engines : public testing::Test {
 protected:
  /// While it is stopped the step cannot end, so the kill comes in its middle.
  void kill_in_mid_step(int pid) const {
    ::kill(pid, SIGSTOP);
    std::this_thread::sleep_for(500ms);
    EXPECT_FALSE(std::filesystem::exists(run_ / "final"));
    ::kill(pid, SIGKILL);
  }

  [[nodiscard]] int server() const { return child_of(pid_of_actor(user_, "inference/0")); }

  User user_;
  TrainingRun run_{user_.folder / "out"};
};

class StandIn : public Engines {
 protected:
  StandIn() { user_.environment["SERVED"] = user_.folder / "served"; }

  /// For each set of weights that served, the step of the checkpoint that has them.
  [[nodiscard]] std::vector<long> served_steps() const {
    std::map<std::string, long> steps;
    for (const long step : run_.steps()) {
      const std::string file =
          read_file(run_ / fmt::format("checkpoints/step_{}/model.safetensors", step));
      steps[hex_sha256(file.substr(8 + *reinterpret_cast<const std::uint64_t*>(file.data())))] =
          step;
    }
    std::vector<long> served;
    for (const std::string& sum : split(read_file(user_.folder / "served"), '\n')) {
      if (!sum.empty() && (served.empty() || served.back() != steps.at(sum)))
        served.push_back(steps.at(sum));
    }
    return served;
  }
};

const Words kStandIn =
    set({"inference.backend=sglang",
         R"(inference.command=["python3", ")" SOURCE_DIR R"(/tests/engines/stand_in.py"])"});

TEST_F(StandIn, R2_EachStepIsServedWithItsWeightsAlsoAfterARestart) {
  Running running =
      user_.start(kNumbered + kStandIn +
                  set({"inference.gpus=0", "max_steps=12", "orchestrator.batch_size=32",
                       "ckpt.interval=1", "ckpt.keep=99", "trainer.scheduler.warmup_steps=0"}));
  ASSERT_TRUE(run_.reaches_step(2)) << running.output();
  kill_in_mid_step(server());
  ASSERT_THAT(running.finish(), ExitsWith(0, "inference/0 on"));
  EXPECT_EQ(run_.total("dropped_prompts"), 0) << running.output();
  EXPECT_EQ(served_steps(), steps_to(11));
  EXPECT_FALSE(std::filesystem::exists(run_ / "weights"));
}

TEST_F(StandIn, R1_NewWeightsInterruptTurnsWhichThenGoOn) {
  user_.environment["SECONDS_A_TOKEN"] = "0.02";
  ASSERT_THAT(user_.run(kNumbered + kStandIn +
                        set({"inference.gpus=0", "max_steps=8", "orchestrator.batch_size=8",
                             "max_staleness=2", "orchestrator.sampling.max_tokens=40",
                             "inference.max_sequences=8", "seq_len=64"})),
              ExitsWith(0));
  EXPECT_GT(run_.turns_with_several_versions(), 0);
  EXPECT_EQ(run_.total("dropped_prompts") + run_.total("truncated_share"), 0);
  EXPECT_THAT(run_.figures("completion_tokens_max"), Each(testing::Le(40)));
}

TEST_F(StandIn, OfTheRolesOnlyThoseThatComputeMapLibTorch) {
  const Running running =
      user_.start(kTrain + kStandIn +
                  set({"inference.gpus=0", "output_dir=out", "max_steps=100000", "warm_up.steps=0",
                       "orchestrator.batch_size=16", "roles.rollout.replicas=1"}));
  ASSERT_TRUE(run_.reaches_step(1)) << running.output();
  for (const char* name : {"rollout/0", "operator/0", "reward/0"}) {
    EXPECT_FALSE(maps_libtorch(pid_of_actor(user_, name))) << name;
  }
  for (const char* name : {"trainer/0", "reference/0"}) {
    EXPECT_TRUE(maps_libtorch(pid_of_actor(user_, name))) << name;
  }
}

TEST_F(Engines, OneThatCannotStartEndsTheRunWithItsError) {
  EXPECT_THAT(
      user_.run(kNumbered +
                set({"inference.backend=vllm", "inference.gpus=0", "inference.max_restarts=1",
                     R"(inference.command=["sh", "-c", "echo no CUDA here >&2; exit 1"])"})),
      AllOf(ExitsWith(1, "prompts that step 1 tried have failed"), ExitsWith(1, "no CUDA here")));
}

TEST_F(StandIn, ItAnswersRowsAlsoForRolloutActorsThatHaveGpus) {
  user_.environment["CUDA_VISIBLE_DEVICES"] = "a,b";
  user_.folder.write("digits.csv", "prompt\n12=\n34=\n");
  user_.folder.write("run.toml", R"(output_dir = "out"
warm_up.steps = 0
data.name = "digits.csv"
roles.rollout.gpus = 1)");
  ASSERT_THAT(user_.run(Words{kRlrun, "generate", "run.toml"} + kStandIn), ExitsWith(0));
  EXPECT_EQ(read_json_lines(run_ / "generations.jsonl").size(), 2);
}

class RealModel : public Engines {
 protected:
  [[nodiscard]] Words command(const std::string& model) const {
    user_.folder.write("prompts.jsonl",
                       R"({"prompt": "a"})"
                       "\n"
                       R"({"prompt": [{"role": "user", "content": "Something longer"}]})"
                       "\n"
                       R"({"prompt": "b"})");
    user_.folder.write("run.toml", R"(output_dir = "out"
seq_len = 128
trainer = {optim.lr = 0.01, scheduler.warmup_steps = 0, loss.kl = 0}
[orchestrator]
batch_size = 16
sampling = {max_tokens = 4, temperature = 0.8, top_p = 0.9}
env = [{id = "regex", args = {dataset_name = "prompts.jsonl", held_out = 1, pattern = "[a-z]"}}]
)");
    return Words{kRlrun, "train", "run.toml"} +
           set({"model.name=" + (references() / model).string()});
  }
};

TEST_F(RealModel, ResumesWithoutItsSourceAndLoadsInTransformers) {
  std::filesystem::copy(references() / "qwen2", user_.folder / "my model");
  const Words train = command("qwen2") + set({"model.name=my model", "trainer.loss.kl=0.1"});
  ASSERT_THAT(user_.run(train + set({"max_steps=2"})), ExitsWith(0));
  std::filesystem::remove_all(user_.folder / "my model");
  ASSERT_THAT(user_.run({kRlrun, "train", "out/configs/run.toml", "--set", "max_steps=4"}),
              ExitsWith(0, "Resuming from step 2"));
  EXPECT_THAT(run_.figures("sampler_gap"), AllOf(testing::SizeIs(4), Each(Lt(1e-4))));
  const Outcome loaded = ask_transformers({"drift", references() / "qwen2", run_ / "final"});
  ASSERT_THAT(loaded, ExitsWith(0, "drift "));
  EXPECT_GT(std::stod(loaded.output.substr(loaded.output.rfind(' '))), 0.1);
}

class LlamaServer : public RealModel, public testing::WithParamInterface<std::string> {};

TEST_P(LlamaServer, R2_KilledInMidStepItComesBackWithTheCurrentWeights) {
  const std::string program = in_cache("llama/bin/llama-server");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "`scripts/setup llama` installs it";
  Running running = user_.start(
      command(GetParam()) + set({"inference.backend=llama-server", "inference.command=" + program,
                                 "max_steps=6", "trainer.loss.kl=0.01"}));
  ASSERT_TRUE(run_.reaches_step(2)) << running.output();
  kill_in_mid_step(server());
  ASSERT_THAT(running.finish(), ExitsWith(0, "inference/0 on"));
  EXPECT_EQ(run_.steps(), steps_to(6));
  EXPECT_EQ(run_.total("dropped_prompts"), 0) << running.output();
  // At this rate, weights that are one step old are more than 0.1 apart.
  EXPECT_THAT(run_.figures("sampler_gap"), AllOf(testing::SizeIs(6), Each(Lt(0.01))));
}
INSTANTIATE_TEST_SUITE_P(Engines, LlamaServer, testing::Values("qwen3", "llama3"),
                         [](const auto& info) { return info.param; });

class LlamaServerTruncation : public RealModel {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program_)) GTEST_SKIP() << "`scripts/setup llama` installs it";
  }

  /// Trains for one step, with `setting` as the only truncation.
  void expect_gap_below(const std::string& setting, double bound) {
    ASSERT_THAT(user_.run(command("qwen3") +
                          set({"inference.backend=llama-server", "inference.command=" + program_,
                               "max_steps=1", "orchestrator.sampling.top_p=1.0",
                               "orchestrator.sampling." + setting})),
                ExitsWith(0));
    EXPECT_THAT(run_.figures("sampler_gap"), AllOf(testing::SizeIs(1), Each(Lt(bound))));
  }

  const std::string program_ = in_cache("llama/bin/llama-server");
};

// Rounding can only swap tokens of nearly equal probability at the cut, which keeps the mass.
TEST_F(LlamaServerTruncation, TopKKeepsTheMassThatTheTrainerComputes) {
  expect_gap_below("top_k=40", 0.01);
}

// Rounding can keep a token at the cut on one side only. That token has 0.3 of the likeliest one's
// probability, so the kept mass differs by a factor of at most 1.3.
TEST_F(LlamaServerTruncation, MinPKeepsTheMassThatTheTrainerComputesButForOneToken) {
  expect_gap_below("min_p=0.3", std::log(1.3) + 0.01);
}

}  // namespace
}  // namespace rlrun::test

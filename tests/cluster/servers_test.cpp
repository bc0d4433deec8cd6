// Real inference servers, on hosts that have no route out. vLLM runs on CPUs, by the plug-in in
// tests/engines/no_kernels.
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

using testing::Each;
using testing::Lt;
using testing::StartsWith;

const Words kVllm{"inference.backend=vllm", "inference.gpus=0",
                  "inference.command=" SOURCE_DIR "/tests/engines/vllm_on_cpu"};

class Servers : public Bed {
 protected:
  void SetUp() override {
    nodes_.pop_back();
    set_up_for_training();
  }

  /// A server takes a minute to start on a busy machine.
  [[nodiscard]] static bool in_time(const std::function<bool()>& holds) {
    return eventually(holds, 5 * kPatience);
  }
  [[nodiscard]] bool makes_two_steps() const {
    const std::size_t seen = run_.figures("sampler_gap").size();
    return in_time([&] { return run_.figures("sampler_gap").size() >= seen + 2; });
  }

  /// Starts a job that trains with these settings, and returns `listeners()`.
  [[nodiscard]] Words listeners_with(const Words& settings) const {
    const std::string job =
        submit("exec rlrun --symmetric -- " +
                   shell_line(kTrain + kShortRun + set(settings + Words{"max_steps=100000"})),
               "--nodes=2");
    EXPECT_TRUE(makes_two_steps()) << output_of_job(job);
    return listeners();
  }

  /// Returns the verdicts of probe_listeners.py on both nodes.
  [[nodiscard]] Words listeners() const {
    Words lines;
    for (const std::string& node : nodes_) {
      const Outcome probed = on(node, {"python3", SOURCE_DIR "/tests/cluster/probe_listeners.py"});
      EXPECT_THAT(probed, ExitsWith(0, "refuses rlrun-node"));
      lines = lines + split(probed.output, '\n');
    }
    std::erase(lines, "");
    return lines;
  }

  /// Kills vLLM's engine process, and then makes an update fail halfway.
  void train_through_faults(const Words& settings, bool to_the_end) {
    user_.environment["FAIL_UPDATE"] = user_.folder / "fail";
    user_.environment["ENGINE_PID"] = user_.folder / "engine";
    Running running = start_launcher(Words{kRlrun, "--"} + kTrain + set(kVllm) + settings);
    ASSERT_TRUE(makes_two_steps()) << running.output();
    for (const char* fault : {"kill -KILL $(cat engine)", "touch fail"}) {
      const std::string engine = read_file(user_.folder / "engine");
      ASSERT_THAT(on("login", {"sh", "-c", fault}), ExitsWith(0));
      ASSERT_TRUE(in_time([&] { return read_file(user_.folder / "engine") != engine; })) << fault;
      ASSERT_TRUE(makes_two_steps()) << running.output();
    }
    EXPECT_THAT(running.output(), HasSubstr("the test has broken this update"));
    if (!to_the_end) signal_launcher("TERM");
    ASSERT_THAT(running.finish(30 * kPatience), ExitsWith(0));
    EXPECT_EQ(run_.total("dropped_prompts"), 0) << running.output();
    EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
  }

  /// Returns the command with which a tiny mixture of experts learns on two FSDP2 ranks and vLLM.
  [[nodiscard]] Words train_experts(const Words& settings) {
    user_.environment["RLRUN_PYTHON"] = in_cache("pytest/bin/python");
    std::string rows = "prompt\n";
    for (int row = 0; row < 64; ++row) rows += fmt::format("{}?\n", row);
    user_.folder.write("rows.csv", rows);
    const std::string config = user_.folder.write("moe.toml", R"(
output_dir = "outputs/reverse"
max_steps = 24
ckpt.interval = 3
roles.trainer.replicas = 2
trainer = { optim.lr = 3e-3, scheduler.warmup_steps = 0 }
[orchestrator]
batch_size = 64
sampling.max_tokens = 2
[[orchestrator.env]]
id = "regex"
args = { dataset_name = "rows.csv", held_out = 16, pattern = "^[a-z]" }
)");
    return Words{kRlrun, "train", config} +
           set(kVllm + Words{"model.name=" + (references() / "moe").string()} + settings);
  }

  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(Servers, A2_WithTheBuiltInEngineEverySocketRefusesAClientWithoutTheKey) {
  EXPECT_THAT(listeners_with({"roles.trainer.replicas=2"}), Each(StartsWith("refuses")));
}

TEST_F(Servers, A2_WithLlamaServerEverySocketRefusesAClientWithoutTheKey) {
  const std::string program = in_cache("llama/bin/llama-server");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "`scripts/setup llama` installs it";
  Words verdicts =
      listeners_with({"inference.backend=llama-server", "inference.command=" + program});
  // The router's child lives for one step, so a probe may miss it.
  const auto has_child = testing::Contains(HasSubstr(" llama-server 127.0.0.1:"));
  for (int round = 0; round < 60 && !testing::Value(verdicts, has_child); ++round) {
    verdicts = verdicts + listeners();
  }
  EXPECT_THAT(verdicts, AllOf(Each(StartsWith("refuses")), has_child,
                              testing::Contains(HasSubstr(" llama-server 10.77."))));
}

TEST_F(Servers, A2_WithVllmOnlyGlooTakesNoKeyAndItIsOnLoopback) {
  EXPECT_THAT(
      listeners_with(kVllm),
      AllOf(Each(testing::AnyOf(StartsWith("refuses"), StartsWith("loopback VLLM::Worker"))),
            testing::Contains(StartsWith("refuses vllm 10.77."))));
}

using Slow = Servers;

TEST_F(Slow, R2_VllmComesBackWithTheCurrentWeightsAfterAKillAndAFailedUpdate) {
  train_through_faults(kShortRun + set({"max_steps=100000", "orchestrator.sampling.temperature=0.7",
                                        "orchestrator.sampling.top_p=0.8"}),
                       false);
}

TEST_F(Slow, R1_VllmTakesWeightsInTheMiddleOfTurns) {
  // The weights stay the same, so each part of a turn must have the trainer's probabilities.
  const Words settings{"max_steps=6",
                       "max_staleness=2",
                       "warm_up.steps=0",
                       "trainer.optim.lr=0",
                       "orchestrator.batch_size=16",
                       "orchestrator.sampling.max_tokens=50",
                       "inference.max_sequences=8"};
  ASSERT_THAT(start_on("login", kTrain + set(kVllm + settings)).finish(10 * kPatience),
              ExitsWith(0));
  EXPECT_GT(run_.turns_with_several_versions(), 0);
  EXPECT_EQ(run_.total("dropped_prompts"), 0);
  EXPECT_THAT(run_.figures("completion_tokens_max"), Each(testing::Le(50)));
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
  EXPECT_THAT(run_.events("restart"), IsEmpty());
}

using Stress = Servers;

TEST_F(Stress, WithVllmTheExampleLearnsWithWeightsInFlight) {
  ASSERT_THAT(
      start_on("login", kTrain + set(kVllm + Words{"max_staleness=2"})).finish(30 * kPatience),
      ExitsWith(0));
  EXPECT_GE(run_.accuracies().back(), 0.9);
  fmt::print("accuracy {:.3f}, {} turns with several versions\n", run_.accuracies().back(),
             run_.turns_with_several_versions());
}

TEST_F(Stress, WithVllmTheExampleLearnsThroughAKillAndAFailedUpdate) {
  train_through_faults({}, true);
  EXPECT_LT(run_.accuracies().front(), 0.3);
  EXPECT_GE(run_.accuracies().back(), 0.9);
  fmt::print("accuracy {:.3f}, largest sampler_gap {:.1e}\n", run_.accuracies().back(),
             std::ranges::max(run_.figures("sampler_gap")));
}

TEST_F(Stress, AMixtureOfExpertsLearnsOnTwoFsdpRanksWithVllmThroughAKillOfEach) {
  const std::string job =
      submit("exec rlrun --symmetric -- " + shell_line(train_experts({})), "--nodes=2");
  for (const char* name : {"fsdp2/1", "inference/0"}) {
    ASSERT_TRUE(makes_two_steps() && makes_two_steps()) << output_of_job(job);
    const boost::json::value victim = actor(name);
    ASSERT_TRUE(signal("KILL", std::string(victim.at("node").as_string()), victim.at("pid")));
  }
  ASSERT_THAT(finish(job), ExitsWith(0));
  EXPECT_THAT(run_.events("rollback"), testing::SizeIs(1));
  EXPECT_THAT(run_.events("restart"), testing::Contains(StartsWith("inference/0")));
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
  const std::vector<double> rewards = run_.figures("reward_mean");
  EXPECT_LT(rewards.front(), 0.3);
  EXPECT_GT(rewards.back(), 0.7);
  fmt::print("reward from {:.2f} to {:.2f}\n", rewards.front(), rewards.back());
}

TEST_F(Stress, VllmTakesLoraAdaptersAloneAlsoAfterAKill) {
  user_.environment["ENGINE_PID"] = user_.folder / "engine";
  // With LoRA, vLLM computes experts only on GPUs, so this model is dense.
  Running running = start_launcher(
      Words{kRlrun, "--"} + train_experts({"trainer.model.lora.rank=4", "max_steps=100000",
                                           "model.name=" + (references() / "qwen3").string()}));
  ASSERT_TRUE(makes_two_steps() && makes_two_steps()) << running.output();
  ASSERT_THAT(on("login", {"sh", "-c", "kill -KILL $(cat engine)"}), ExitsWith(0));
  ASSERT_TRUE(makes_two_steps() && makes_two_steps()) << running.output();
  EXPECT_THAT(on("login", {"sh", "-c", "ls outputs/reverse/weights/step_*"}).output,
              AllOf(HasSubstr("adapter_model.safetensors"), Not(HasSubstr("model-0"))));
  signal_launcher("TERM");
  ASSERT_THAT(running.finish(), ExitsWith(0));
  EXPECT_GT(run_.figures("kl").back(), 1e-3);
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
}

TEST_F(Stress, A2_AVllmServerSpansTwoNodesAndComesBackWhole) {
  const Words settings{"inference.parallel.tp=2", "inference.parallel.nodes=2"};
  const Words verdicts = listeners_with(kVllm + settings);
  ASSERT_FALSE(HasFailure());
  EXPECT_THAT(verdicts, Each(Not(StartsWith("EVERYWHERE"))));
  const boost::json::value victim = actor("inference/0/1");
  EXPECT_NE(victim.at("node"), actor("inference/0/0").at("node"));
  ASSERT_TRUE(signal("KILL", std::string(victim.at("node").as_string()), victim.at("pid")));
  ASSERT_TRUE(makes_two_steps());
  EXPECT_THAT(run_.events("restart"), testing::SizeIs(2));
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
}

/// The GPUs and NCCL are tests/programs/fake_cuda.cpp. vLLM's routes and its loader are real.
class VllmByNccl : public Servers {
 protected:
  [[nodiscard]] Outcome train_with(const Words& variables) const {
    return start_on("login",
                    Words{"env", "FAKE_GPUS=" + gpus_.path().string(), "CUDA_VISIBLE_DEVICES=a,b",
                          "LD_LIBRARY_PATH=" BUILD_DIR "/tests/fake_cuda"} +
                        variables + kTrain + kShortRun +
                        set(kVllm + Words{"max_steps=5", "weight_broadcast.type=nccl",
                                          "inference.gpus=1", "roles.trainer.gpus=1",
                                          "model.precision=fp32"}))
        .finish(5 * kPatience);
  }

  Scratch gpus_;
};

TEST_F(VllmByNccl, ItTakesTheTrainersBroadcasts) {
  const Outcome outcome = train_with({});
  ASSERT_THAT(outcome, ExitsWith(0));
  EXPECT_EQ(run_.figures("gpu_deliveries").back(), 1) << outcome;
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
}

TEST_F(Slow, R2_VllmTakesTheBroadcastsOfFsdpRanksAndFilesOnlyWhenItHasMissedOne) {
  const Scratch gpus;
  const Words train =
      train_experts({"max_steps=6", "weight_broadcast.type=nccl", "inference.gpus=1",
                     "roles.trainer.gpus=1", "model.precision=fp32", "max_staleness=0"});
  const Outcome outcome =
      start_on("login",
               Words{"env", "FAKE_GPUS=" + gpus.path().string(), "CUDA_VISIBLE_DEVICES=a,b,c",
                     "PYTHONPATH=" SOURCE_DIR "/tests/engines/fake_nccl"} +
                   train)
          .finish(10 * kPatience);
  ASSERT_THAT(outcome, ExitsWith(0));
  // The server is still starting when the first version is published.
  EXPECT_THAT(run_.figures("gpu_deliveries"), ElementsAre(testing::_, 1, 1, 1, 1, 1)) << outcome;
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
}

TEST_F(VllmByNccl, WithAnotherVersionOfNcclItGetsFiles) {
  ASSERT_THAT(train_with({"FAKE_NCCL_VERSION=20000"}), ExitsWith(0, "the trainer has 20000"));
  EXPECT_EQ(run_.total("gpu_deliveries"), 0);
  EXPECT_THAT(run_.figures("sampler_gap"), Each(Lt(1e-4)));
}

}  // namespace
}  // namespace rlrun::test

// `rlrun submit`, up to the queue. tests/cluster/submit_test.cpp goes on from there.
#include "base/os/files.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

constexpr const char* kEarlierSpelling = R"(
job_name = "run"
num_train_nodes = 2
num_infer_nodes = 1
gpus_per_node = 4
nodes_per_fsdp_group = 1
[wandb]
project = "my project"
[trainer.model]
impl = "custom"
ac = { freq = 1 }
[orchestrator]
rollouts_per_example = 16
sampling.max_tokens = 7
)";

constexpr const char* kLaterSpelling = R"(
slurm.job_name = "run"
[deployment]
num_train_nodes = 2
num_infer_nodes = 1
gpus_per_node = 4
[orchestrator]
group_size = 16
sampling.max_completion_tokens = 7
)";

class DryRun : public testing::Test {
 protected:
  /// There is no sbatch on its path.
  [[nodiscard]] Outcome submit(const std::string& text, const Words& more = {}) const {
    return user_.run(Words{"env", "PATH=/nowhere", kRlrun, "submit", "@",
                           user_.folder.write("rl.toml", text), "--dry-run"} +
                     more);
  }

  [[nodiscard]] std::string written(const std::string& name) const {
    return read_file(user_.folder / ("outputs/" + name));
  }

  [[nodiscard]] std::string all_written() const {
    return written("rl.sh") + written("configs/trainer.toml") +
           written("configs/orchestrator.toml") + written("configs/inference.toml");
  }

  User user_;
};

TEST_F(DryRun, BothSpellingsGiveTheSameJobAndOneWarning) {
  const Outcome outcome = submit(kEarlierSpelling);
  ASSERT_THAT(
      outcome,
      ExitsWith(0, "ignored: nodes_per_fsdp_group, trainer.model.impl, trainer.model.ac.freq\n"));
  EXPECT_THAT(outcome.output, HasSubstr("[wandb] is set, but rlrun sends nothing"));
  const std::string earlier = all_written();
  EXPECT_THAT(earlier, AllOf(HasSubstr("#SBATCH --nodes=3\n"), HasSubstr("#SBATCH --gres=gpu:4\n"),
                             HasSubstr("rollouts_per_example = 16")));
  ASSERT_THAT(submit(kLaterSpelling, {}), ExitsWith(0));
  EXPECT_EQ(all_written(), earlier);
  ASSERT_THAT(submit(kLaterSpelling, {"--slurm.job-name", "it's $(a) \"b\"",
                                      "--slurm.container_image=a b", "--set", "slurm.time=1:00"}),
              ExitsWith(0));
  EXPECT_THAT(written("rl.sh"), AllOf(HasSubstr("#SBATCH --time=1:00\n"),
                                      HasSubstr("'--srun-option=--container-image=a b'")));
  EXPECT_THAT(user_.run({"shellcheck", "outputs/rl.sh"}), ExitsWith(0));
}

TEST_F(DryRun, ItLoadsNoLibTorch) {
  user_.environment["LD_DEBUG"] = "files";
  const Outcome outcome = submit(kLaterSpelling);
  ASSERT_THAT(outcome, ExitsWith(0, "librlrun_rl.so"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("libtorch")));
}

TEST(Submit, AFailedSbatchIsAnErrorThoughTheParentIgnoresSigchld) {
  const User user;
  std::filesystem::permissions(user.folder.write("sbatch", "#!/bin/sh\necho 'no room' >&2\nexit 1"),
                               std::filesystem::perms::owner_all);
  EXPECT_THAT(user.run({"env", "--ignore-signal=CHLD", "PATH=" + user.folder.path().string(),
                        kRlrun, "submit", user.folder.write("rl.toml", kLaterSpelling)}),
              ExitsWith(1, "no room"));
}

TEST_F(DryRun, WhatTheJobWouldRefuseIsRefusedBeforeAnythingIsWritten) {
  std::filesystem::create_directory(user_.folder / "moe");
  user_.folder.write("moe/config.json", R"({"model_type": "qwen3_moe", "num_experts": 128})");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"(job_name = "a\ntouch b")", "rl.toml:1: 'job_name' has a newline"},
           {R"(slurm.partition = "a\rb")", "has a newline"},
           {R"(output_dir = "a\nb")", "has a newline"},
           {"model.name = 'moe'", "a mixture of experts"},
           {"trainer.model.lora.rank = 8", "'trainer.model.lora.rank' would change the result"},
           {"trainer.optim.type = 'muon'", "AdamW"},
           {"[orchestrator]\ngroup_size = 4\nrollouts_per_example = 8", "means the same as"},
           {"orchestrator.group_size = 0", "'orchestrator.group_size' must be"},
           {"slurm.partitoin = 'a'", "did you mean 'slurm.partition'"},
           {"project_dir = 'none'", "is not a folder"},
           {"num_infer_nodes = 1\ninference.parallel = { tp = 8, dp = 2 }",
            "the engines need 16 GPUs"},
           {"data.name = 'none.jsonl'", "none.jsonl"}}) {
    EXPECT_THAT(submit(text), ExitsWith(1, cause));
  }
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "outputs"));
}

TEST_F(DryRun, ARealModelTakesAllGpusOfBothKindsOfNode) {
  user_.folder.write("sums.jsonl", R"({"question": "1+1", "answer": "2"})");
  user_.environment["HF_HUB_OFFLINE"] = "1";
  ASSERT_THAT(
      submit(kLaterSpelling, set({"model.name=" + kSmolLm, "inference.parallel.tp=2",
                                  "weight_broadcast.type=nccl", "orchestrator.env[0].id=math-env",
                                  "orchestrator.env[0].args.dataset_name=sums.jsonl"})),
      ExitsWith(0));
  EXPECT_THAT(written("configs/inference.toml"),
              AllOf(HasSubstr("\"vllm\""), HasSubstr("dp = 2"), HasSubstr("kind=infer")));
  EXPECT_THAT(written("configs/trainer.toml"), HasSubstr("replicas = 8"));
}

TEST_F(DryRun, ATemplateGetsPrimeRlsVariablesAndMustQuoteOddOnes) {
  const auto render = [&](const std::string& text, const std::string& name) {
    return submit(kLaterSpelling, {"--slurm.template-path", user_.folder.write("t.j2", text),
                                   "--slurm.job_name", name});
  };
  const std::string plain =
      "\xef\xbb\xbf#!/bin/bash\r\n#SBATCH -J {{ job_name }} -N {{ num_train_nodes + "
      "num_infer_nodes }}\r\n"
      "{% for gpu in range(gpus_per_node) %}{{ gpu }}{% endfor %} {{ hf_hub_offline }} {{ "
      "config_dir }}\r\n{{ command }}\r\n";
  user_.environment["HF_HUB_OFFLINE"] = "1";
  ASSERT_THAT(render(plain, "run"), ExitsWith(0));
  EXPECT_THAT(written("rl.sh"), testing::StartsWith("#!/bin/bash\n#SBATCH -J run -N 3\n0123 1 " +
                                                    user_.folder / "outputs/configs\ncd "));
  EXPECT_THAT(render(plain, "$(touch a)"), ExitsWith(1, "job_name | quote"));
  ASSERT_THAT(render("{{ directives }}\necho {{ job_name | quote }}\n{{ command }}", "$(touch a)"),
              ExitsWith(0));
  EXPECT_THAT(written("rl.sh"), HasSubstr("echo '$(touch a)'"));
  EXPECT_THAT(render("\n{% if %}", "run"), ExitsWith(1, "t.j2:2: "));
  EXPECT_THAT(render("{{ jobname }}", "run"), ExitsWith(1, "'jobname' is undefined"));
  EXPECT_THAT(render("uv run rl", "run"), ExitsWith(1, "never starts rlrun"));
}

}  // namespace
}  // namespace rlrun::test

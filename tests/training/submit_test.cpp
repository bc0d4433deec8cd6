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
nodes_per_fsdp_group = 2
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
monitors.wandb.project = "my project"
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
  ASSERT_THAT(outcome, ExitsWith(0, "ignored: trainer.model.impl\n"));
  const std::string earlier = all_written();
  EXPECT_THAT(earlier, AllOf(HasSubstr("#SBATCH --nodes=3\n"), HasSubstr("#SBATCH --gres=gpu:4\n"),
                             HasSubstr("rollouts_per_example = 16"), HasSubstr("my project")));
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
  std::filesystem::create_directory(user_.folder / "bert");
  user_.folder.write("bert/config.json", R"({"architectures": ["BertForMaskedLM"]})");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"(job_name = "a\ntouch b")", "rl.toml:1: 'job_name' has a newline"},
           {R"(slurm.partition = "a\rb")", "has a newline"},
           {R"(output_dir = "a\nb")", "has a newline"},
           {"model.name = 'bert'", "not a causal language model"},
           {"trainer.model.lora.dropout = 0.1", "'trainer.model.lora.dropout' would change"},
           {"trainer.backend = 'built-in'\n[trainer.model.lora]", "has no LoRA"},
           {"trainer.backend = 'fsdp2'\nroles.trainer = { replicas = 2, gpus = 0.5 }",
            "a GPU for each FSDP2 rank"},
           {"trainer.model.attn = 'someone/kernel'", "flash_attention_3"},
           {"num_train_nodes = 3\nnodes_per_fsdp_group = 2", "must divide the 3 training nodes"},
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

TEST_F(DryRun, OfNoneAndATableTheLaterOneHolds) {
  const std::string on = user_.folder.write("on.toml", "[trainer.model.lora]");
  const std::string off = user_.folder.write("off.toml", "trainer.model.lora = 'None'");
  for (const auto& [layers, rank] :
       std::map<Words, std::string>{{{off, on}, "rank = 16"},
                                    {{on, off}, "rank = 0"},
                                    {{off, "--set=trainer.model.lora.rank=4"}, "rank = 4"}}) {
    ASSERT_THAT(submit("", layers), ExitsWith(0));
    EXPECT_THAT(written("configs/trainer.toml"), HasSubstr(rank));
  }
}

TEST_F(DryRun, AMultimodalConfigGetsTheDefaultsOfItsClass) {
  user_.environment["RLRUN_PYTHON"] = in_cache("pytest/bin/python");
  user_.folder.write("rows.jsonl", R"({"prompt": "1+1", "answer": "2"})");
  std::filesystem::copy(references() / "qwen3", user_.folder / "model");
  user_.folder.write("model/config.json", R"({"model_type": "gemma3", "text_config": {},
      "architectures": ["Gemma3ForConditionalGeneration"]})");
  EXPECT_THAT(submit("model.name = 'model'\nseq_len = 200000\ndata.name = 'rows.jsonl'"),
              ExitsWith(1, "has a context of 131072"));
}

TEST_F(DryRun, TheLargeExamplesFitAnd70BOnOneNodeIsRefusedWithRemedies) {
  // The sizes are those of each model's config.json, and the counts those of its model card.
  const std::map<std::string, std::pair<std::string, std::string>> models{
      {"qwen3-4b",
       {R"("model_type": "qwen3", "num_hidden_layers": 36, "hidden_size": 2560,
        "num_attention_heads": 32, "intermediate_size": 9728, "num_key_value_heads": 8,
        "tie_word_embeddings": true, "vocab_size": 151936)",
        "4.02 billion"}},
      {"qwen3-30b-a3b",
       {R"("model_type": "qwen3_moe", "num_hidden_layers": 48, "hidden_size": 2048,
        "num_attention_heads": 32, "num_key_value_heads": 4, "num_experts": 128,
        "num_experts_per_tok": 8, "moe_intermediate_size": 768, "vocab_size": 151936)",
        "30.5 billion"}},
      {"llama-70b",
       {R"("model_type": "llama", "num_hidden_layers": 80, "hidden_size": 8192,
        "num_attention_heads": 64, "intermediate_size": 28672, "num_key_value_heads": 8,
        "vocab_size": 128256)",
        "70.6 billion"}}};
  user_.folder.write("sums.jsonl", R"({"question": "1+1", "answer": "2"})");
  std::filesystem::copy(references() / "qwen3", user_.folder / "model");
  const auto plan = [&](const std::string& name, const Words& more = {}) {
    user_.folder.write("model/config.json",
                       fmt::format(R"({{"head_dim": 128, "max_position_embeddings": 32768, {}}})",
                                   models.at(name).first));
    return submit(read_file(SOURCE_DIR "/examples/large/" + name + ".toml"),
                  set({"model.name=model", "orchestrator.env[0].args.dataset_name=sums.jsonl",
                       "orchestrator.env[0].args.held_out=0"}) +
                      set(more));
  };
  for (const auto& [name, model] : models) {
    const Outcome outcome = plan(name);
    EXPECT_THAT(outcome, ExitsWith(0, model.second));
    EXPECT_THAT(outcome.output, HasSubstr("The trainer is FSDP2"));
  }
  const Outcome refused = plan("llama-70b", {"deployment.num_train_nodes=1"});
  EXPECT_THAT(refused, ExitsWith(1, "trainer.model.fsdp_cpu_offload = true"));
  EXPECT_THAT(refused.output, AllOf(HasSubstr("24 trainers"), Not(HasSubstr("optim_cpu_offload"))));
  EXPECT_THAT(
      plan("llama-70b", {"deployment.num_train_nodes=1", "trainer.model.fsdp_cpu_offload=true"}),
      ExitsWith(0));
  const std::vector<std::tuple<Words, int, std::string>> cases{
      {{"inference.parallel.tp=2"}, 1, "inference.parallel.tp = 4"},
      {{"inference.parallel.tp=6"}, 1, "must divide the model's 64 heads"},
      {{"inference.parallel.tp=16"}, 0, "engines: 2 x"},
      {{"deployment.gpus_per_node=6", "inference.parallel.dp=5"}, 1, "room for 4 servers"},
      {{"inference.backend=transformers", "inference.parallel.tp=1"}, 1, "an engine needs about"},
      {{"deployment.nodes_per_fsdp_group=1"}, 1, "24 trainers to share each copy"},
      {{"deployment.nodes_per_fsdp_group=4", "trainer.model.dp_replicate=4"}, 1, "is not 2"},
      {{"roles.trainer.min_replicas=8"}, 0, "after a loss: at least 2"},
      {{"trainer.model.lora=true"}, 0, "LoRA of rank 16"},
      // 80 layers of 16 x (8192 + 8192) numbers in fp32.
      {{"model.lora.target_modules=q_proj"}, 0, "a weight update: 0.08 GB"},
      {{"model.lora.target_modules=q_proj,v_proj"}, 1, "must be a list such as"}};
  for (const auto& [settings, status, text] : cases)
    EXPECT_THAT(plan("llama-70b", settings), ExitsWith(status, text));
}

TEST_F(DryRun, ARealModelTakesAllGpusOfBothKindsOfNode) {
  user_.folder.write("sums.jsonl", R"({"question": "1+1", "answer": "2"})");
  user_.environment["HF_HUB_OFFLINE"] = "1";
  ASSERT_THAT(
      submit(kLaterSpelling,
             set({"model.name=" + kSmolLm, "inference.parallel.tp=3", "deployment.gpus_per_node=6",
                  "weight_broadcast.type=nccl", "orchestrator.env[0].id=math-env",
                  "orchestrator.env[0].args.dataset_name=sums.jsonl"})),
      ExitsWith(0));
  EXPECT_THAT(written("configs/inference.toml"),
              AllOf(HasSubstr("\"vllm\""), HasSubstr("dp = 2"), HasSubstr("kind=infer"),
                    HasSubstr("max_sequences = 256")));
  EXPECT_THAT(written("configs/trainer.toml"), HasSubstr("replicas = 12"));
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

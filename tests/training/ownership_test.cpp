// R8: what a run may change, and which inputs it goes on with.
#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

using Contents = std::map<std::string, std::string>;

/// The checksum of each file below it.
Contents contents_of(const std::filesystem::path& folder) {
  Contents contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      contents[entry.path().lexically_relative(folder)] = sha256_of_file(entry);
  }
  return contents;
}

class Ownership : public testing::Test {
 protected:
  Ownership() {
    user_.folder.write("rows.csv", "prompt,answer\n12=,21\n34=,43\n56=,65\n");
    user_.folder.write("all.toml", "warm_up.steps = 0");
    const std::string steps = "max_steps = 3\nckpt = { interval = 1, keep = 1 }\n";
    const std::string sft = steps + "data = { name = 'rows.csv', batch_size = 2, held_out = 1 }\n";
    user_.folder.write(
        "train.toml",
        steps +
            "weight_broadcast.type = 'filesystem'\n"
            "trainer.loss.kl = 0\nroles.rollout.replicas = 1\norchestrator.batch_size = 8");
    user_.folder.write("sft.toml", sft);
    user_.folder.write("generate.toml", "data.name = 'rows.csv'\ngenerate.max_tokens = 3");
    user_.folder.write("tune.toml", sft + "search = { method = 'grid', ranges.seq_len = [64] }");
  }

  /// `submit` is that of `train`.
  [[nodiscard]] Outcome run(const std::string& command, const Words& settings = {}) const {
    const Words file =
        command == "submit" ? Words{"train.toml", "--dry-run"} : Words{command + ".toml"};
    return user_.run(Words{kRlrun, command, "all.toml"} + file + set(settings));
  }

  void plant(const Words& files) const {
    for (const std::string& file : files) {
      make_folders((outputs_ / file).parent_path());
      replace_file(outputs_ / file, "precious");
    }
  }

  void expect_untouched(const Words& files) const {
    for (const std::string& file : files) EXPECT_EQ(read_file(outputs_ / file), "precious") << file;
  }

  User user_;
  std::filesystem::path outputs_ = user_.folder / "outputs";
};

class PairsOfCommands : public Ownership, public testing::WithParamInterface<std::string> {};

const Words kCommands{"train", "sft", "generate", "tune", "submit"};
INSTANTIATE_TEST_SUITE_P(After, PairsOfCommands, testing::ValuesIn(kCommands),
                         [](const auto& info) { return info.param; });

TEST_P(PairsOfCommands, R8_NeitherChangesAFileThatItDidNotWrite) {
  const Words others{"notes.txt",
                     "base/notes",
                     "final/README.md",
                     "previous_final/notes",
                     "logs/mine.log",
                     "configs/mine.toml",
                     "weights/step_1/model.safetensors",
                     "weights/mine.bin",
                     "checkpoints/best/model.safetensors",
                     "tensorboard/events.out.tfevents.1.host",
                     "trials/notes",
                     "shards/notes"};
  plant(others);
  ASSERT_THAT(run(GetParam()), ExitsWith(0));
  std::filesystem::rename(outputs_, user_.folder / "first");
  const auto owner_of = [](const std::string& command) {
    return command == "submit" ? "train" : command;
  };
  for (const std::string& second : kCommands) {
    SCOPED_TRACE(second);
    std::filesystem::remove_all(outputs_);
    std::filesystem::copy(user_.folder / "first", outputs_,
                          std::filesystem::copy_options::recursive);
    if (owner_of(second) == owner_of(GetParam())) {
      EXPECT_THAT(run(second), ExitsWith(0));
    } else {
      EXPECT_THAT(run(second),
                  ExitsWith(1, "is the folder of a run of `rlrun " + owner_of(GetParam())));
      EXPECT_EQ(contents_of(outputs_), contents_of(user_.folder / "first"));
    }
    expect_untouched(others);
  }
}

TEST_F(Ownership, R8_AFileOfOthersThatIsInTheWayIsRefusedBeforeAnythingChanges) {
  const std::map<std::string, Words> in_the_way{
      {"train",
       {"checkpoints/step_5/trainer/0.distcp", "metrics.jsonl", "final/config.json", ".lock"}},
      {"sft", {"configs/run.toml", "logs/trainer-0.log", "base/model.safetensors"}},
      {"generate", {"generations.jsonl", "events.jsonl"}},
      {"tune", {"best.toml", "trials/0/notes"}},
      {"submit", {"rl.sh", "configs/trainer.toml", "metrics.jsonl"}}};
  for (const auto& [command, files] : in_the_way) {
    for (const std::string& file : files) {
      std::filesystem::remove_all(outputs_);
      plant({file});
      EXPECT_THAT(run(command), ExitsWith(1, "is not this run's")) << command << " " << file;
      EXPECT_EQ(contents_of(outputs_).size(), 1);
      expect_untouched({file});
    }
  }
}

TEST_F(Ownership, R8_WhatOthersAddToARunsFoldersOutlivesItsResumption) {
  ASSERT_THAT(run("train"), ExitsWith(0));
  const Words others{"checkpoints/step_3/notes", "checkpoints/step_1/model.safetensors",
                     "checkpoints/step_4/trainer/0.distcp", "checkpoints/step_9/manifest.json",
                     "final/README.md"};
  plant(others + Words{"final/model.safetensors"});
  ASSERT_THAT(run("train", {"max_steps=5"}), ExitsWith(0));
  expect_untouched(others + Words{"previous_final+/model.safetensors"});
  EXPECT_EQ(contents_of(outputs_ / "checkpoints/step_3").size(), 1);
}

TEST_F(Ownership, R8_NoCommandGoesOnWithAnotherModelOrOtherRows) {
  user_.folder.write("all.toml", "model.name = 'model'\nseq_len = 64");
  user_.folder.write(
      "train.toml",
      read_file(user_.folder / "train.toml") +
          "\n[[orchestrator.env]]\nid = 'exact-match'\nargs.dataset_name = 'rows.csv'");
  std::filesystem::copy(references() / "qwen3", user_.folder / "model");
  const Contents inputs{{"model/model.safetensors", "the model's weights"},
                        {"model/chat_template.jinja", "the model's chat_template.jinja"},
                        {"rows.csv", "the prompts"}};
  for (const std::string command : {"train", "generate", "tune"}) {
    const Words own{"output_dir=" + command};
    ASSERT_THAT(run(command, own), ExitsWith(0));
    for (const auto& [file, name] : inputs) {
      const std::string original = read_file(user_.folder / file);
      user_.folder.write(file, original + "78=,87\n");
      EXPECT_THAT(run(command, own), AllOf(ExitsWith(1, "you changed"), ExitsWith(1, name)))
          << command;
      user_.folder.write(file, original);
    }
  }
  EXPECT_THAT(run("train", {"output_dir=train", "model.chat_template_kwargs.eos_token=a"}),
              ExitsWith(1, "model.chat_template_kwargs from {} to"));
  std::filesystem::remove(user_.folder / "train/base/chat_template.jinja");
  EXPECT_THAT(run("train", {"output_dir=train"}), ExitsWith(1, "base/chat_template.jinja"));
}

TEST_F(Ownership, ARunKeepsTheDateOnWhichItBegan) {
  user_.folder.write("all.toml", fmt::format("model.name = '{}/qwen3'", references().string()));
  std::set<std::string> settings;
  for (const char* zone : {"WEST+12", "EAST-14"}) {
    user_.environment["TZ"] = zone;
    ASSERT_THAT(run("sft"), ExitsWith(0));
    settings.insert(read_file(outputs_ / "configs/run.toml"));
  }
  EXPECT_THAT(settings, ElementsAre(HasSubstr("date = \"2")));
}

TEST_F(Ownership, R8_NoSecretReachesTheFilesOfARunOrOfItsJob) {
  user_.folder.write("all.toml", fmt::format(R"(warm_up.steps = 0
slurm.pre_run_command = "export HF_TOKEN='hunter-three'; echo $HF_TOKEN >seen; exit"
[[orchestrator.env]]
id = "http"
args.dataset_name = "rows.csv"
args.url = "/score?key=hunter-one&mode=raise"
args.command = ["python3", "{}/tests/training/verifier.py", "--api-key", "hunter-two"])",
                                             SOURCE_DIR));
  ASSERT_THAT(run("submit"), ExitsWith(0));
  ASSERT_THAT(user_.run({"bash", "outputs/rl.sh"}), ExitsWith(0));
  EXPECT_EQ(read_file(user_.folder / "seen"), "hunter-three\n");
  const Outcome outcome =
      user_.run({kRlrun, "train", "outputs/configs/trainer.toml",
                 "outputs/configs/orchestrator.toml", "outputs/configs/inference.toml"});
  ASSERT_THAT(outcome, ExitsWith(0, "[redacted]"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("hunter")));
  EXPECT_THAT(read_file(user_.folder / "asked"),
              AllOf(HasSubstr("key=hunter-one"), HasSubstr("hunter-two")));
  EXPECT_THAT(user_.run({"grep", "-rl", "hunter", "outputs"}), ExitsWith(1));

  user_.environment["RLRUN_HOME"] = user_.folder / "another";
  EXPECT_THAT(user_.run({kRlrun, "train", "outputs/configs/run.toml"}),
              ExitsWith(1, "stands for a secret"));
}

/// Its rows have repeats and a third column, which that release did not see.
TEST_F(Ownership, RunsOfRelease01ResumeUnlessTheirRowsHaveChanged) {
  std::filesystem::copy(
      SOURCE_DIR "/tests/training/rows-of-0.1", user_.folder.path(),
      std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
  const Words sft{kRlrun, "sft", "model.toml", "sft.toml", "--set", "max_steps=4"};
  const Words generate{kRlrun, "generate", "model.toml", "generate.toml"};
  EXPECT_THAT(user_.run(generate + set({"output_dir=sft"})), ExitsWith(1, "a run of `rlrun sft`"));
  const std::string rows = read_file(user_.folder / "rows.csv");
  user_.folder.write("rows.csv", rows + "11=,11,easy\n");
  for (const Words& command : {sft, generate}) {
    EXPECT_THAT(user_.run(command), ExitsWith(1, "you changed the prompts"));
  }
  user_.folder.write("rows.csv", rows);
  EXPECT_THAT(user_.run(sft), ExitsWith(0, "Resuming from step 2"));
  EXPECT_THAT(user_.run(generate), ExitsWith(0));
  EXPECT_EQ(read_json_lines(user_.folder / "generate/generations.jsonl").size(), 8);
}

}  // namespace
}  // namespace rlrun::test

// The commands of docs/tutorial.md, as they stand there, with tiny models and no GPUs.
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/manual.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

const std::filesystem::path kTutorial = SOURCE_DIR "/docs/tutorial.md";

/// Adds a last file of settings to each command that takes some.
constexpr const char* kAtSmallSize = R"(
rlrun() {
  case $1 in
    train | eval) command rlrun "$@" small.toml ;;
    submit) command rlrun "$@" small.toml on_cpus.toml ;;
    *) command rlrun "$@" ;;
  esac
}
)";

class Tutorial : public Bed {
 protected:
  void SetUp() override {
    nodes_.pop_back();
    user_.environment["RLRUN_PYTHON"] = in_cache("pytest/bin/python");
    set_up_for_training();
  }

  /// A folder goes before the hub's model of that name.
  void stand_in_for(const std::string& id, const std::string& tiny) const {
    const std::filesystem::path folder = user_.folder / id;
    create_directories(folder.parent_path());
    create_directory_symlink(references() / tiny, folder);
  }

  [[nodiscard]] Outcome type(const std::string& block) const {
    return start_on("login", {"bash", "-ec", kAtSmallSize + block}).finish(4 * kPatience);
  }
};

TEST_F(Tutorial, ItsCommandsLeadFromACsvFileToATrainedMixtureOfExperts) {
  stand_in_for("HuggingFaceTB/SmolLM2-135M-Instruct", "qwen3");
  stand_in_for("Qwen/Qwen3-30B-A3B-Instruct-2507", "moe");
  for (const std::string& block : blocks_of(kTutorial, "python") + blocks_of(kTutorial, "toml"))
    user_.folder.write(headline(block).substr(std::string_view("# ").size()), block);
  user_.folder.write("small.toml",
                     "max_steps = 2\nseq_len = 128\n"
                     "orchestrator = { batch_size = 16, sampling.max_tokens = 2 }\n");
  user_.folder.write("on_cpus.toml",
                     "max_steps = 100000\ndeployment.gpus_per_node = 0\n"
                     "roles.trainer.replicas = 2\n[inference]\nbackend = 'vllm'\ngpus = 0\n"
                     "parallel.tp = 1\ncommand = ['" SOURCE_DIR "/tests/engines/vllm_on_cpu']\n");
  const Words commands = blocks_of(kTutorial, "sh");
  ASSERT_THAT(commands, testing::SizeIs(4));

  ASSERT_THAT(type(commands[0]), ExitsWith(0));
  ASSERT_THAT(type(commands[1]), AllOf(ExitsWith(0, "What is "), ExitsWith(0, "mean@1")));
  EXPECT_THAT(TrainingRun(user_.folder / "outputs/small").figures("reward/right"),
              testing::SizeIs(2));

  ASSERT_THAT(type(commands[2]), AllOf(ExitsWith(0, "FSDP2"), ExitsWith(0, "squeue --jobs 1")));
  const TrainingRun run(user_.folder / "outputs/large");
  ASSERT_TRUE(eventually([&] { return !run.figures("reward/right").empty(); }, 5 * kPatience))
      << read_file(run / "job_1.log");
  EXPECT_THAT(type(commands[3]), AllOf(ExitsWith(0, "fsdp2/1"), ExitsWith(0, "What is ")));
  EXPECT_THAT(type("rlrun stop"), ExitsWith(0));
  EXPECT_THAT(finish("1"), ExitsWith(0));
  EXPECT_THAT(run.checkpoints(), testing::SizeIs(2));
}

}  // namespace
}  // namespace rlrun::test

// `rlrun sft`, `generate`, `tune` and `runs`, and what a run records.
#include <csignal>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/dashboard.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

const std::string kExperiments = SOURCE_DIR "/examples/experiments/";

class Experiment : public testing::Test {
 protected:
  /// Of that many rows, each with its answer.
  [[nodiscard]] std::string write_digits(int rows) const {
    std::string text = "prompt,completion\n";
    for (int row = 0; row < rows; ++row) {
      const std::string digits = fmt::format("{:04}", row * 7 % 10000);
      text += fmt::format("{}=,{}\n", digits, std::string(digits.rbegin(), digits.rend()));
    }
    return user_.folder.write("digits.csv", text);
  }

  [[nodiscard]] Words generate(const std::string& folder, const Words& more = {}) const {
    const std::string file = user_.folder.write(
        "generate.toml",
        "warm_up.steps = 0\ndata.name = 'digits.csv'\n[generate]\nsamples = 2\nbatch_size = 7");
    return Words{kRlrun, "generate", file} + set({"output_dir=" + folder}) + set(more);
  }

  [[nodiscard]] std::string rows_in(const std::string& folder) const {
    return read_file(user_.folder / (folder + "/generations.jsonl"));
  }

  User user_;
};

TEST_F(Experiment, SftLowersHeldOutLossAndItsModelGeneratesAndStartsGrpo) {
  std::filesystem::create_directory_symlink(SOURCE_DIR "/examples", user_.folder / "examples");
  const Words data =
      set({"data.name=" + write_digits(2000), "data.held_out=100", "roles.trainer.replicas=2"});
  ASSERT_THAT(user_.run(Words{kRlrun, "sft", kExperiments + "sft.toml"} + data), ExitsWith(0));
  const auto losses = TrainingRun(user_.folder / "outputs/sft").figures("eval_loss");
  EXPECT_GT(losses.front(), 2);
  EXPECT_LT(losses.back(), losses.front() / 4);

  ASSERT_THAT(user_.run({kRlrun, "generate", kExperiments + "generate.toml"}), ExitsWith(0));
  EXPECT_THAT(rows_in("outputs/generate"),
              HasSubstr(R"("answer":"4321","completions":[{"text":"4321")"));

  const std::string grpo = user_.folder.write(
      "grpo.toml",
      "max_steps = 2\nmodel.name = 'outputs/sft/final'\norchestrator.sampling.max_tokens = 5");
  ASSERT_THAT(user_.run(Words{kRlrun, "train", grpo} + set({"output_dir=outputs/grpo"})),
              ExitsWith(0));
  EXPECT_GT(TrainingRun(user_.folder / "outputs/grpo").accuracies().front(), 0.5);
  EXPECT_THAT(user_.run({kRlrun, "runs", "outputs"}).output,
              testing::ContainsRegex("eval_accuracy .*eval_loss .*max_steps.*\noutputs/grpo "
                                     "+finished +2 .*\noutputs/sft +finished +100 "));
  EXPECT_THAT(user_.run({kRlrun, "runs", "examples/hello"}), ExitsWith(1, "holds no run"));
}

TEST_F(Experiment, R4_AKilledSftEndsWithTheSameWeightsAndTensorBoardHasItsMetrics) {
  const Words sft = Words{kRlrun, "sft", kExperiments + "sft.toml"} +
                    set({"ckpt.interval=50", "eval.interval=50"});
  ASSERT_THAT(
      user_.run(
          {"sh", "-c",
           "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a"}),
      ExitsWith(0));
  const TrainingRun broken(user_.folder / "outputs/sft");
  Running running = user_.start(sft);
  const int trainer = pid_of_actor(user_, "trainer/0");
  ASSERT_TRUE(broken.reaches_step(3));
  kill(trainer, SIGKILL);
  ASSERT_THAT(running.finish(), ExitsWith(0));
  ASSERT_THAT(broken.events("rollback"), Not(IsEmpty()));
  ASSERT_THAT(user_.run(sft + set({"output_dir=whole"})), ExitsWith(0));
  EXPECT_EQ(broken.weights(), TrainingRun(user_.folder / "whole").weights());
  EXPECT_EQ(read_file(broken / "configs/commit.txt"),
            user_.run({"git", "rev-parse", "HEAD"}).output);
  EXPECT_THAT(read_file(broken / "configs/versions.txt"), HasSubstr("LibTorch 2."));
  EXPECT_GT(read_json_lines(broken / "usage.json").at(0).at("hours").to_number<double>(), 0);

  ASSERT_THAT(user_.run({in_cache("transformers/bin/python"),
                         SOURCE_DIR "/tests/training/tensorboard_scalars.py",
                         broken / "tensorboard", "read.jsonl"}),
              ExitsWith(0));
  const auto written = read_json_lines(broken / "metrics.jsonl");
  const auto read = read_json_lines(user_.folder / "read.jsonl");
  ASSERT_EQ(read.size(), 101);
  for (std::size_t step = 0; step < read.size(); ++step) {
    EXPECT_EQ(read[step].as_object().size(), written.at(step).as_object().size());
    for (const auto& [name, value] : written[step].as_object()) {
      EXPECT_FLOAT_EQ(read[step].at(name).to_number<float>(), value.to_number<float>()) << name;
    }
  }
}

TEST_F(Experiment, AKilledGenerateResumesWithEachRowOnceAndInOrder) {
  std::ignore = write_digits(3000);
  ASSERT_THAT(user_.run(generate("whole")), ExitsWith(0));
  const auto rows = read_json_lines(user_.folder / "whole/generations.jsonl");
  ASSERT_EQ(rows.size(), 3000);
  for (long row = 0; row < 3000; ++row) ASSERT_EQ(rows[row].at("row"), row);

  const std::string file = user_.folder / "broken/generations.jsonl";
  Running running = user_.start(generate("broken"));
  const auto has_bytes = [&](std::size_t least) {
    return eventually(
        [&] { return std::filesystem::exists(file) && std::filesystem::file_size(file) > least; });
  };
  ASSERT_TRUE(has_bytes(5000));
  kill(pid_of_actor(user_, "rollout/0"), SIGKILL);
  ASSERT_TRUE(has_bytes(std::filesystem::file_size(file) + 20000));
  running.signal(SIGKILL);
  running.finish();
  // In the middle of a line, and of a batch.
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 400);
  EXPECT_THAT(user_.run(generate("broken", {"generate.samples=3"})),
              ExitsWith(1, "you changed generate.samples"));
  ASSERT_THAT(user_.run(generate("broken")), ExitsWith(0));
  EXPECT_TRUE(rows_in("broken") == rows_in("whole"));
}

TEST_F(Experiment, ShardsInAnyOrderGiveTheSameRows) {
  std::ignore = write_digits(30);
  ASSERT_THAT(user_.run(generate("whole")), ExitsWith(0));
  EXPECT_THAT(user_.run(generate("parts", {"generate.shards=2"})),
              ExitsWith(1, "needs a Slurm array"));
  user_.environment.insert({{"SLURM_ARRAY_TASK_MAX", "1"}, {"SLURM_ARRAY_TASK_COUNT", "2"}});
  for (const auto& [element, said] :
       {std::pair("1", "Shard 1 is done"), std::pair("0", "The answers are in")}) {
    user_.environment["SLURM_ARRAY_TASK_ID"] = element;
    EXPECT_THAT(user_.run(generate("parts", {"generate.shards=2"})), ExitsWith(0, said));
  }
  EXPECT_EQ(rows_in("parts"), rows_in("whole"));
  EXPECT_THAT(user_.run(generate("parts", {"generate.shards=3", "generate.shard=2"})),
              ExitsWith(1, "you changed generate.shards"));

  std::filesystem::resize_file(user_.folder / "parts/shards/1/generations.jsonl", 400);
  EXPECT_THAT(user_.run(generate("parts", {"generate.shards=2"})), ExitsWith(1, "of 30 rows"));
  EXPECT_EQ(rows_in("parts"), rows_in("whole"));
  // An array that is for something else.
  ASSERT_THAT(user_.run(generate("element")), ExitsWith(0));
  EXPECT_EQ(rows_in("element"), rows_in("whole"));
}

TEST_F(Experiment, AGenerationThatIsStoppedDoesNotEndAsASuccess) {
  std::ignore = write_digits(100'000);
  Running running = user_.start(generate("out"));
  ASSERT_TRUE(running.says("row 7 of"));
  running.signal(SIGTERM);
  EXPECT_THAT(running.finish(), ExitsWith(75, "the same command resumes"));
}

TEST_F(Experiment, R7_CtrlCSavesTheWorkOfSftGenerateAndTune) {
  // A terminal signals the whole process group.
  const auto interrupt = [&](const Words& command, const std::string& work) {
    Running running = user_.start(Words{"env", "--default-signal=INT"} + command);
    EXPECT_TRUE(eventually([&] {
      return std::filesystem::exists(user_.folder / work) &&
             std::ranges::count(read_file(user_.folder / work), '\n') > 2;
    })) << running.output();
    kill(-running.pid(), SIGINT);
    return running.finish();
  };
  const auto expect_a_checkpoint_of_the_last_step = [&](const std::string& folder) {
    const TrainingRun run(user_.folder / folder);
    EXPECT_THAT(run.checkpoints(), testing::Contains(fmt::format("step_{}", run.steps().back())));
  };
  const Words endless = set({"max_steps=99999", "ckpt.interval=99999", "output_dir=sft"});
  EXPECT_THAT(
      interrupt(Words{kRlrun, "sft", kExperiments + "sft.toml"} + endless, "sft/metrics.jsonl"),
      ExitsWith(128 + SIGINT));
  expect_a_checkpoint_of_the_last_step("sft");

  const std::string search = user_.folder.write(
      "search.toml",
      "search = { trials = 1, rungs = 1, ranges = { 'trainer.optim.lr' = [1e-4, 1e-3] } }");
  EXPECT_THAT(interrupt(Words{kRlrun, "tune", kExperiments + "sft.toml", search} + endless +
                            set({"output_dir=search"}),
                        "search/trials/0/metrics.jsonl"),
              ExitsWith(128 + SIGINT));
  expect_a_checkpoint_of_the_last_step("search/trials/0");

  std::ignore = write_digits(100'000);
  EXPECT_THAT(interrupt(generate("out"), "out/generations.jsonl"),
              ExitsWith(128 + SIGINT, "the same command resumes"));
}

TEST_F(Experiment, AKilledSearchGoesOnAndItsBestSettingsRun) {
  const std::string search = user_.folder.write("search.toml", R"(
output_dir = "search"
max_steps = 32
eval.interval = 32
[search]
trials = 5
rungs = 3
[search.ranges]
"trainer.optim.lr" = { min = 1e-6, max = 3e-3, log = true })");
  const Words tune{kRlrun, "tune", kExperiments + "sft.toml", search};
  Running running = user_.start(tune);
  ASSERT_TRUE(running.says("trial 3 starts")) << running.output();
  EXPECT_FALSE(maps_libtorch(running.pid())) << "only the trials compute";
  running.signal(SIGKILL);
  running.finish();
  const auto results = [&] {
    return read_json_lines(user_.folder / "search/search.json").at(0).at("results").as_array();
  };
  ASSERT_TRUE(
      eventually([&] { return user_.run({"pgrep", "-f", user_.folder / "search"}).status == 1; }));
  const auto before = results();
  EXPECT_THAT(user_.run(tune + set({"search.seed=1"})), ExitsWith(1, "other ranges"));
  ASSERT_THAT(user_.run(tune), ExitsWith(0, "  5. trial"));
  const auto after = results();
  EXPECT_TRUE(std::equal(before.begin(), before.end(), after.begin()));

  double best = 100;
  for (const auto& result : after) {
    if (result.at("goes_on").as_bool()) continue;
    const TrainingRun trial(user_.folder / ("search/trials/" + serialize(result.at("trial"))));
    EXPECT_EQ(trial.steps(), steps_to(result.at("step").as_int64()));
    if (result.at("is_last").as_bool()) best = std::min(best, trial.figures("eval_loss").back());
  }
  ASSERT_THAT(user_.run({kRlrun, "sft", "search/best.toml"}), ExitsWith(0));
  EXPECT_EQ(TrainingRun(user_.folder / "search/best").figures("eval_loss").back(), best);
  EXPECT_THAT(Dashboard(user_, {"search"}).page(),
              AllOf(HasSubstr("<title>Trial 4</title>"), HasSubstr("<td>stopped</td>")));
}

TEST_F(Experiment, ASearchMayRankItsTrialsByAnEvaluationSet) {
  const std::string search = user_.folder.write("search.toml", R"(
max_steps = 1
search = { method = "grid", ranges.seq_len = [64] }
[[eval.env]]
id = "reverse-digits"
num_examples = 4)");
  const Words tune = Words{kRlrun, "tune", kExperiments + "sft.toml", search} +
                     set({"data.name=" + write_digits(100)});
  EXPECT_THAT(user_.run(tune), ExitsWith(1, "'eval_loss', which needs held-out prompts"));
  EXPECT_THAT(user_.run(tune + set({"search.metric=eval_accuracy"})), ExitsWith(0, "1. trial 0"));
}

TEST_F(Experiment, ASearchChecksEveryTrialFirstAndOutlivesOneThatFails) {
  const std::string search = user_.folder.write(
      "search.toml", "max_steps = 1\n[search]\nmethod = 'grid'\nmax_restarts = 0");
  const Words tune{kRlrun, "tune", kExperiments + "sft.toml", search};
  EXPECT_THAT(user_.run(tune + set({"search.ranges.trainer.optim.lr=[0.1, 2]"})),
              ExitsWith(1, "trial with trainer.optim.lr=2"));
  const Outcome outcome = user_.run(tune + set({"search.ranges.seq_len=[100000, 64]"}));
  EXPECT_THAT(outcome,
              AllOf(ExitsWith(0, "but tiny-llama has a context"), ExitsWith(0, "1. trial 1")));
}

}  // namespace
}  // namespace rlrun::test

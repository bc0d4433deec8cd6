// R9: a figure covers all that it seems to, or says how much it leaves out.
#include <fmt/format.h>

#include "base/os/files.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Figures : public testing::Test {
 protected:
  /// One step on those rows, whose answers tell verifier.py what to do.
  [[nodiscard]] Outcome train(const Words& answers, const Words& settings) const {
    std::string rows;
    for (int row = 0; const std::string& answer : answers) {
      rows += fmt::format(R"({{"prompt": "{0}=", "answer": "{1}", "tests": [{0}]}})"
                          "\n",
                          row++, answer);
    }
    user_.folder.write("rows.jsonl", rows);
    user_.folder.write("run.toml", R"(max_steps = 1
warm_up.steps = 0
[orchestrator]
batch_size = 16
rollouts_per_example = 4
[[orchestrator.env]]
id = "http"
args.dataset_name = "rows.jsonl"
args.url = "/"
args.command = ["python3", ")" SOURCE_DIR R"(/tests/training/verifier.py"])");
    return user_.run(Words{kRlrun, "train", "run.toml"} + set(settings));
  }

  [[nodiscard]] std::vector<boost::json::value> asked() const {
    return read_json_lines(user_.folder / "asked");
  }

  User user_;
  TrainingRun run_{user_.folder / "outputs"};
};

TEST_F(Figures, R9_TheMeanRewardAndTheSharesCoverAllThatWasScored) {
  const Outcome outcome = train({"right", "mixed"}, {"orchestrator.drop_uniform_groups=true"});
  ASSERT_THAT(outcome, AllOf(ExitsWith(0, "% of the prompts are dropped"),
                             ExitsWith(0, "% of the episodes are truncated")));
  double rewards = 0;
  double truncated = 0;
  for (const auto& episode : asked()) {
    rewards += episode.at("reward").to_number<double>();
    truncated += episode.at("truncated").as_bool() ? 1 : 0;
    EXPECT_EQ(episode.at("columns").at("tests").at(0), episode.at("answer") == "mixed" ? 1 : 0);
  }
  const auto scored = static_cast<double>(asked().size());
  EXPECT_GT(scored, 16);
  EXPECT_NEAR(run_.total("reward_mean"), rewards / scored, 1e-5);
  EXPECT_NEAR(run_.total("truncated_share"), truncated / scored, 1e-5);
  EXPECT_NEAR(run_.total("dropped_share"), 1 - 16 / scored, 1e-5);
}

TEST_F(Figures, R9_APromptOnWhichTheVerifierRaisesFailsWithThatCauseAndCountsAgainstTheModel) {
  ASSERT_THAT(train({"right", "right", "raise", "low"},
                    {"orchestrator.env[0].args.eval_dataset_name=rows.jsonl"}),
              ExitsWith(0, "4 of the 4 prompts that are evaluated are also trained on"));
  EXPECT_THAT(run_.events("drop"),
              AllOf(testing::SizeIs(testing::Ge(3)),
                    testing::Each(HasSubstr("ValueError: cannot parse this"))));
  EXPECT_THAT(run_.accuracies(), ElementsAre(-0.5, -0.5));
  EXPECT_THAT(run_.figures("eval_failed"), ElementsAre(1, 1));
  EXPECT_THAT(run_.figures("eval_overlap"), ElementsAre(4, 4));
  EXPECT_LT(asked().size(), 50);
}

}  // namespace
}  // namespace rlrun::test

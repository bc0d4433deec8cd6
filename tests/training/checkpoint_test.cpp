// Stopping and resuming.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;

const fs::path kFormat1 = SOURCE_DIR "/tests/training/format-1";

/// A checkpoint's arrays, read without the code that wrote them.
struct StoredArrays {
  explicit StoredArrays(const fs::path& folder)
      : mean(floats_in(read_file(folder / "adam_mean.bin"))),
        square(floats_in(read_file(folder / "adam_square.bin"))) {
    const std::string model = read_file(folder / "model.safetensors");
    const std::size_t start = model.size() - mean.size() * sizeof(float);
    header = model.substr(0, start);
    weights = floats_in(model.substr(start));
  }

  static std::vector<float> floats_in(const std::string& bytes) {
    std::vector<float> floats(bytes.size() / sizeof(float));
    std::memcpy(floats.data(), bytes.data(), floats.size() * sizeof(float));
    return floats;
  }

  std::vector<float> mean, square, weights;
  std::string header;
};

class Checkpoint : public testing::Test {
 protected:
  /// A run of four steps that was stopped after three, with checkpoints of steps 2 and 3.
  void copy_stopped_run() const { fs::copy(kFormat1, run_ / "", fs::copy_options::recursive); }

  void flip_last_byte(const std::string& file) const {
    std::string bytes = read_file(run_ / file);
    bytes.back() ^= 1;
    replace_file(run_ / file, bytes);
  }

  void edit(const std::string& file, const std::string& from, const std::string& to) const {
    std::string text = read_file(run_ / file);
    replace_file(run_ / file, text.replace(text.find(from), from.size(), to));
  }

  /// Starts a run that takes Ctrl-C, and that saves no checkpoint of its own accord after step 0.
  Running start_endless_run() {
    return user_.start(Words{"env", "--default-signal=INT"} + kTrain + kShortRun +
                       set({"max_steps=9999", "ckpt.interval=9999", "output_dir=out"}));
  }

  User user_;
  TrainingRun run_{user_.folder / "out"};
  TrainingRun whole_{user_.folder / "whole"};
};

TEST_F(Checkpoint, R5_OneOfFormat1Resumes) {
  copy_stopped_run();
  ASSERT_THAT(user_.run(kNumbered), ExitsWith(0, "Resuming from step 3"));
  EXPECT_EQ(run_.steps(), steps_to(4));
  std::set<long> prompts;
  for (const auto& [step, groups] : run_.batches()) {
    for (const auto& group : groups) {
      prompts.insert(group.at("prompt").as_int64());
      EXPECT_EQ(group.at("version"), step);
    }
  }
  EXPECT_EQ(prompts.size(), 100);

  // Whatever the engine drew, step 4 is AdamW's fourth update of the stored arrays.
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.99;
  constexpr double kRate = 0.01 * 0.3;  // In the warm-up.
  const StoredArrays before(kFormat1 / "checkpoints/step_3");
  const StoredArrays after(run_ / "checkpoints/step_4");
  ASSERT_EQ(after.header, before.header);
  double squares = 0;
  for (std::size_t i = 0; i < before.weights.size(); ++i) {
    const double gradient = (after.mean[i] - kBeta1 * before.mean[i]) / (1 - kBeta1);
    squares += gradient * gradient;
    const double square = kBeta2 * before.square[i] + (1 - kBeta2) * gradient * gradient;
    ASSERT_NEAR(after.square[i], square, square * 1e-4) << i;
    const double slope = after.mean[i] / (1 - std::pow(kBeta1, 4)) /
                         (std::sqrt(square / (1 - std::pow(kBeta2, 4))) + 1e-8);
    ASSERT_NEAR(after.weights[i], before.weights[i] - kRate * slope, kRate * 1e-3) << i;
  }
  EXPECT_GT(squares, 0);
  EXPECT_NEAR(std::sqrt(squares), std::min(run_.figures("grad_norm").back(), 1.0), 1e-4);
}

TEST_F(Checkpoint, R5_ResumingAtEachStepOfTwoEpochsGivesTheUnbrokenRun) {
  const Words command =
      kNumbered + set({"orchestrator.batch_size=200", "ckpt.interval=1", "ckpt.keep=9"});
  ASSERT_THAT(user_.run(command + set({"output_dir=whole"})), ExitsWith(0));
  const auto answers = whole_.batches()[0].at(0).at("answers");
  EXPECT_NE(answers.at(0), answers.at(1));

  for (long step = 0; step <= 4; ++step) {
    fs::remove_all(run_ / "");
    fs::copy(whole_ / "", run_ / "", fs::copy_options::recursive);
    fs::remove_all(run_ / "final");
    fs::remove(run_ / "batches.jsonl");
    for (long later = step + 1; later <= 4; ++later) {
      fs::remove(run_ / fmt::format("checkpoints/step_{}/manifest.json", later));
    }
    ASSERT_THAT(user_.run(command), ExitsWith(0, fmt::format("Resuming from step {}", step)));
    auto expected = whole_.batches();
    expected.erase(expected.begin(), expected.lower_bound(step));
    EXPECT_EQ(run_.batches(), expected);
    EXPECT_EQ(run_.steps(), steps_to(4));
    EXPECT_EQ(run_.weights(), whole_.weights());
  }
}

TEST_F(Checkpoint, R7_EachWayToStopLeavesOneAndLosesNothing) {
  const Words command = kNumbered + set({"max_steps=30", "ckpt.interval=1000", "ckpt.keep=2",
                                         "roles.trainer.replicas=2", "trainer.loss.type=ppo"});
  ASSERT_THAT(user_.run(command + set({"output_dir=whole"})), ExitsWith(0));
  long last = 0;
  for (const int signal : {SIGTERM, SIGUSR1, 0}) {
    Running running = user_.start(Words{kRlrun, "--"} + command);
    ASSERT_TRUE(run_.reaches_step(last + 1));
    if (signal != 0) running.signal(signal);
    if (signal == 0) {
      EXPECT_THAT(user_.run({kRlrun, "stop"}), ExitsWith(0));
    }
    ASSERT_THAT(running.finish(), ExitsWith(0, "with a checkpoint; the same command resumes"));
    last = run_.steps().back();
    EXPECT_THAT(run_.checkpoints(),
                AllOf(testing::SizeIs(2), testing::Contains(fmt::format("step_{}", last))));
    EXPECT_FALSE(fs::exists(run_ / "final"));
  }
  ASSERT_THAT(user_.run(command), ExitsWith(0));
  EXPECT_EQ(run_.steps(), steps_to(30));
  EXPECT_EQ(run_.weights(), whole_.weights());
}

TEST_F(Checkpoint, R7_ADriverLeavesOneThoughTheSignalEndsItsScriptAtOnce) {
  const std::string script = shell_line(kNumbered + set({"max_steps=9999", "ckpt.interval=9999"}));
  Running running = user_.start({kRlrun, "--", "sh", "-c", script + " && echo next"});
  ASSERT_TRUE(run_.reaches_step(2));
  running.signal(SIGTERM);
  ASSERT_THAT(running.finish(), ExitsWith(128 + SIGTERM, "with a checkpoint"));
  EXPECT_THAT(run_.checkpoints(),
              ElementsAre("step_0", fmt::format("step_{}", run_.steps().back())));
}

TEST_F(Checkpoint, R7_CtrlCLeavesOneAndStillEndsByItsSignal) {
  Running running = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(2));
  running.signal(SIGINT);
  ASSERT_THAT(running.finish(), ExitsWith(128 + SIGINT, "with a checkpoint"));
  EXPECT_THAT(run_.checkpoints(),
              ElementsAre("step_0", fmt::format("step_{}", run_.steps().back())));
}

TEST_F(Checkpoint, ASecondCtrlCDoesNotWaitForIt) {
  Running running = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(2));
  kill(pid_of_actor(user_, "trainer/0"), SIGSTOP);
  running.signal(SIGINT);
  ASSERT_TRUE(running.says("a second Ctrl-C"));
  running.signal(SIGINT);
  EXPECT_THAT(running.finish(), ExitsWith(128 + SIGINT));
  EXPECT_THAT(run_.checkpoints(), ElementsAre("step_0"));
}

TEST_F(Checkpoint, R7_AStopDoesNotWaitForRollouts) {
  user_.environment["FAULT"] = "hang-at-3";
  Running running = user_.start(kNumbered);
  ASSERT_TRUE(running.says("hanging"));
  running.signal(SIGTERM);
  ASSERT_THAT(running.finish(), ExitsWith(0, "stopped after step 3 of 4"));
  EXPECT_THAT(run_.checkpoints(), ElementsAre("step_0", "step_3"));

  user_.environment.erase("FAULT");
  ASSERT_THAT(user_.run(kNumbered), ExitsWith(0));
  ASSERT_THAT(user_.run(kNumbered + set({"output_dir=whole"})), ExitsWith(0));
  EXPECT_EQ(run_.weights(), whole_.weights());
}

TEST_F(Checkpoint, R5_ADamagedOneIsSetAsideForTheOneBefore) {
  const std::string folder = "checkpoints/step_3/";
  const std::map<std::string, Action> damages{
      {"adam_mean.bin does not match its checksum",
       [&] { flip_last_byte(folder + "adam_mean.bin"); }},
      {"has 9 bytes, not", [&] { fs::resize_file(run_ / (folder + "model.safetensors"), 9); }},
      {"adam_square.bin is missing", [&] { fs::remove(run_ / (folder + "adam_square.bin")); }},
      {"not the JSON of a manifest",
       [&] { fs::resize_file(run_ / (folder + "manifest.json"), 0); }},
      {"its own checksum",
       [&] { edit(folder + "manifest.json", R"("next":100)", R"("next":101)"); }}};
  for (const auto& [text, damage] : damages) {
    fs::remove_all(run_ / "");
    copy_stopped_run();
    damage();
    EXPECT_THAT(user_.run(kNumbered), AllOf(ExitsWith(0, text), ExitsWith(0, "from step 2")));
    EXPECT_THAT(run_.checkpoints(), ElementsAre("step_2", "step_3.damaged", "step_4"));
    EXPECT_EQ(run_.steps(), steps_to(4));
  }
}

TEST_F(Checkpoint, R5_WithoutAWholeOneARunNeverStartsOver) {
  copy_stopped_run();
  flip_last_byte("checkpoints/step_2/model.safetensors");
  flip_last_byte("checkpoints/step_3/model.safetensors");
  EXPECT_THAT(user_.run(kNumbered), ExitsWith(1, "is whole; of the newest"));
  EXPECT_THAT(run_.checkpoints(), ElementsAre("step_2", "step_3"));
  fs::remove_all(run_ / "checkpoints");
  EXPECT_THAT(user_.run(kNumbered), ExitsWith(1, "but no checkpoint to resume it from"));
  EXPECT_EQ(run_.steps(), steps_to(3));
}

TEST_F(Checkpoint, OneFromALaterReleaseIsRefused) {
  copy_stopped_run();
  edit("checkpoints/step_3/manifest.json", R"("format":1)", R"("format":3)");
  EXPECT_THAT(user_.run(kNumbered), ExitsWith(1, "has format 3, and this rlrun reads up to 2"));
}

TEST_F(Checkpoint, WhatAnEditorOrACrashDoesToTheFolderIsHarmless) {
  copy_stopped_run();
  edit("checkpoints/step_3/manifest.json", "{", "\xef\xbb\xbf{\r\n  ");
  edit("metrics.jsonl", "\n", "\r\n");
  replace_file(run_ / "metrics.jsonl", read_file(run_ / "metrics.jsonl") + R"({"step":4,"lo)");
  fs::remove_all(run_ / "base");
  ASSERT_THAT(user_.run(kNumbered), ExitsWith(0, "Resuming from step 3"));
  EXPECT_EQ(run_.steps(), steps_to(4));
}

TEST_F(Checkpoint, WithoutAdaptersAnotherLoraAlphaIsNoChange) {
  const Words command = kNumbered + set({"trainer.model.lora.rank=0"});
  ASSERT_THAT(user_.run(command + set({"max_steps=1"})), ExitsWith(0));
  EXPECT_THAT(user_.run(command + set({"max_steps=2", "trainer.model.lora.alpha=7"})),
              ExitsWith(0, "Resuming from step 1"));
}

TEST_F(Checkpoint, ChangedSettingsAreRefusedByNameAndNothingIsLost) {
  copy_stopped_run();
  const std::map<Words, std::string> refusals{
      {{"seed=1", "ckpt.allow_changes=true"}, "you changed seed from 0 to 1. Change that back, or"},
      {{"model.layers=2"}, "model.layers from 1 to 2"},
      {{"trainer.loss.type=ppo", "ckpt.allow_changes=true"}, "from dapo to ppo"},
      {{"trainer.optim.lr=0.5"}, "lr from 0.01 to 0.5. Change that back, set ckpt.allow_changes"},
      {{"max_steps=2"}, "cannot resume out from step 3: max_steps is only 2"}};
  for (const auto& [changes, text] : refusals) {
    EXPECT_THAT(user_.run(kNumbered + set(changes)), ExitsWith(1, text));
  }
  EXPECT_THAT(user_.run(Words{"env", "FAULT=fewer"} + kNumbered), ExitsWith(1, "the prompts"));
  for (const auto& entry : fs::recursive_directory_iterator(kFormat1)) {
    if (entry.is_directory()) continue;
    EXPECT_EQ(read_file(run_ / entry.path().lexically_relative(kFormat1)), read_file(entry));
  }

  EXPECT_THAT(user_.run(kNumbered + set({"trainer.optim.lr=0.5", "ckpt.allow_changes=true",
                                         "max_steps=5", "roles.trainer.replicas=3"})),
              ExitsWith(0, "roles.trainer.replicas from 1 to 3"));
  EXPECT_EQ(run_.steps(), steps_to(5));
}

}  // namespace
}  // namespace rlrun::test

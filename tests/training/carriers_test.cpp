// Every way that weights travel gives the same run. The GPUs are tests/programs/fake_cuda.cpp.
#include "support/training.hpp"

namespace rlrun::test {
namespace {

using testing::Contains;

/// On a GPU the engine's bits depend on its batch, so each sequence runs alone.
const Words kExact{"max_steps=12", "roles.trainer.replicas=2", "inference.max_sequences=1",
                   "trainer.loss.correction=none"};

class Carriers : public testing::Test {
 protected:
  [[nodiscard]] Running start_on_gpus(const Words& settings) const {
    const std::string stand_in = "LD_LIBRARY_PATH=" BUILD_DIR "/tests/fake_cuda";
    return user_.start(Words{"env", stand_in, "FAKE_GPUS=" + gpus_.path().string(),
                             "CUDA_VISIBLE_DEVICES=a,b,c,d", kRlrun, "--"} +
                       kNumbered + set(settings));
  }

  /// `shape` alone, with engines on GPUs that get their weights through the store.
  void expect_the_weights_through_the_store(const Words& shape) const {
    const Words plain{"output_dir=plain", "model.precision=bf16", "roles.rollout.gpus=1"};
    ASSERT_THAT(start_on_gpus(shape + plain).finish(), ExitsWith(0));
    EXPECT_EQ(run_.weights(), TrainingRun(user_.folder / "plain").weights());
  }

  [[nodiscard]] long communicators() const {
    return std::ranges::count_if(std::filesystem::directory_iterator(gpus_.path()),
                                 [](const auto& entry) { return entry.is_directory(); });
  }

  /// Waits for a step whose weights reached that many engines on their GPUs.
  [[nodiscard]] bool delivers_to(double engines) const {
    const std::size_t seen = run_.figures("gpu_deliveries").size();
    return eventually([&] {
      const std::vector<double> all = run_.figures("gpu_deliveries");
      return all.size() > seen + 1 && all.back() == engines;
    });
  }

  User user_;
  Scratch gpus_;
  TrainingRun run_{user_.folder / "out"};
};

TEST_F(Carriers, FilesCarryTheSameWeightsAndAreRemoved) {
  Running running = user_.start(
      kNumbered + set({"weight_broadcast.type=filesystem", "model.precision=bf16", "max_steps=8"}));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(run_ / "weights"); }));
  ASSERT_THAT(running.finish(), ExitsWith(0));
  EXPECT_FALSE(std::filesystem::exists(run_ / "weights"));
  ASSERT_THAT(user_.run(kNumbered + set({"output_dir=plain", "model.precision=bf16", "max_steps=8",
                                         "roles.rollout.concurrency=8"})),
              ExitsWith(0));
  EXPECT_EQ(run_.weights(), TrainingRun(user_.folder / "plain").weights());
}

TEST_F(Carriers, RolesThatShareAGpuPassWeightsInItsMemory) {
  ASSERT_THAT(start_on_gpus(kExact + Words{"roles.trainer.gpus=0.25", "roles.rollout.gpus=0.25",
                                           "roles.rollout.replicas=2"})
                  .finish(),
              ExitsWith(0));
  EXPECT_THAT(run_.figures("gpu_deliveries"), Contains(2));
  EXPECT_EQ(communicators(), 0);
  expect_the_weights_through_the_store(kExact);
}

TEST_F(Carriers, GradientsAndWeightsEachKeepOneCommunicator) {
  ASSERT_THAT(start_on_gpus(kExact + Words{"roles.trainer.gpus=1", "roles.rollout.gpus=1",
                                           "weight_broadcast.type=nccl"})
                  .finish(),
              ExitsWith(0));
  EXPECT_EQ(run_.figures("gpu_deliveries").back(), 1);
  EXPECT_EQ(communicators(), 2);
  expect_the_weights_through_the_store(kExact);
}

TEST_F(Carriers, R2_ReceiversThatDieOrFreezeStopNoOtherAndTheirReplacementsJoin) {
  const Words shape{"max_steps=100000", "ckpt.interval=100000"};
  Running running =
      start_on_gpus(shape + Words{"roles.trainer.gpus=1", "roles.rollout.gpus=1",
                                  "roles.rollout.replicas=3", "weight_broadcast.type=nccl",
                                  "weight_broadcast.timeout=2", "roles.rollout.deadline=3",
                                  "roles.reward.deadline=1", "roles.reference.deadline=1"});
  ASSERT_TRUE(delivers_to(3));
  kill(pid_of_actor(user_, "rollout/0"), SIGKILL);
  ASSERT_TRUE(eventually([&] { return run_.events("restart").size() == 1; }));
  ASSERT_TRUE(delivers_to(3));

  gpus_.write("broadcast-c", std::to_string(SIGKILL));
  ASSERT_TRUE(running.says("weights go through the store"));
  ASSERT_TRUE(eventually([&] { return run_.events("restart").size() == 2; }));
  ASSERT_TRUE(delivers_to(3));

  gpus_.write("broadcast-d", std::to_string(SIGSTOP));
  ASSERT_TRUE(running.says("stopped for longer than its call_limit"));
  ASSERT_TRUE(delivers_to(3));
  kill(pid_of_actor(user_, "trainer/0"), SIGKILL);
  ASSERT_TRUE(running.says("going back"));
  ASSERT_TRUE(delivers_to(3));

  running.signal(SIGTERM);
  ASSERT_THAT(running.finish(), ExitsWith(0));
  // A stale group would be dropped before `staleness` is taken, so both are checked.
  EXPECT_EQ(run_.total("staleness"), 0);
  EXPECT_THAT(run_.figures("dropped_stale"), testing::IsEmpty());
}

TEST_F(Carriers, ARoleThatCannotUseItsGpuSaysWhy) {
  EXPECT_THAT(user_.run(Words{"env", "CUDA_VISIBLE_DEVICES=GPU-absent", kRlrun, "--"} + kNumbered +
                        set({"roles.trainer.gpus=1", "roles.trainer.max_restarts=0"})),
              ExitsWith(1, std::filesystem::exists(BUILD_DIR "/lib/librlrun_cuda.so")
                               ? "CUDA cannot use this role's GPU"
                               : "CUDA library does not load"));
}

}  // namespace
}  // namespace rlrun::test

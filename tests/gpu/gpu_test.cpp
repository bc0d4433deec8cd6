// What needs real GPUs. scripts/gpu-test runs it.
#include <rlrun/errors.hpp>

#include <ATen/ops/arange.h>

#include "base/text.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

std::size_t gpu_count() { return split(variable("CUDA_VISIBLE_DEVICES").value_or(""), ',').size(); }

class OnGpus : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(device_.gpu, nullptr) << "CUDA_VISIBLE_DEVICES names no GPU"; }

  /// Trains the example, and kills those actors on the way.
  void expect_to_learn(const Words& settings, const Words& victims) const {
    Running running = user_.start(kTrain + set(settings));
    for (long step = 0; const std::string& name : victims) {
      ASSERT_TRUE(run_.reaches_step(step += 15)) << running.output();
      kill(pid_of_actor(user_, name), SIGKILL);
    }
    ASSERT_THAT(running.finish(), ExitsWith(0));
    EXPECT_GE(run_.accuracies().back(), 0.85);
    EXPECT_EQ(run_.steps(), steps_to(80));
    // A killed engine's replacement may still be starting when the run ends.
    EXPECT_GE(std::ranges::count(run_.figures("gpu_deliveries"), 2), victims.empty() ? 60 : 5);
  }

  rl::Device device_{rl::Precision::automatic, 0};
  User user_;
  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(OnGpus, ARoleComputesThereInBf16) {
  const at::Tensor array = at::arange(1000, device_.options);
  EXPECT_TRUE(array.is_cuda());
  EXPECT_EQ(array.scalar_type(), at::kBFloat16);
}

TEST_F(OnGpus, ACommunicatorFollowsLibTorchsWork) {
  const auto alone = device_.gpu->join(device_.gpu->new_communicator_id(), 0, 1, kPatience);
  const at::Tensor whole = at::arange(100'000'000, device_.fp32()).sqrt();
  const at::Tensor share = whole.new_zeros(whole.sizes());
  alone->reduce_scatter(rl::span_of(whole), rl::span_of(share));
  alone->broadcast(rl::span_of(share));
  alone->all_gather(rl::span_of(share), rl::span_of(whole.zero_()));
  EXPECT_TRUE(whole.equal(at::arange(100'000'000, device_.fp32()).sqrt()));
}

TEST_F(OnGpus, ACommunicatorWhosePeerNeverComesIsAborted) {
  EXPECT_THAT(
      error_of<Timeout>([&] { device_.gpu->join(device_.gpu->new_communicator_id(), 0, 2, 2s); }),
      HasSubstr("did not take part in time"));
  EXPECT_NE(device_.gpu->join(device_.gpu->new_communicator_id(), 0, 1, kPatience), nullptr);
}

TEST_F(OnGpus, RolesThatShareOneLearn) {
  expect_to_learn({"roles.trainer.replicas=2", "roles.trainer.gpus=0.2", "roles.rollout.gpus=0.2",
                   "roles.reference.gpus=0.2"},
                  {"rollout/0", "trainer/1"});
}

TEST_F(OnGpus, RolesWithOneEachLearnByNccl) {
  if (gpu_count() < 4) GTEST_SKIP() << "this needs four GPUs";
  expect_to_learn({"roles.trainer.replicas=2", "roles.trainer.gpus=1", "roles.rollout.gpus=1",
                   "weight_broadcast.type=nccl", "weight_broadcast.timeout=10"},
                  {"rollout/0", "trainer/1"});
}

}  // namespace
}  // namespace rlrun::test

#include <rlrun/tensor.hpp>

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <unistd.h>

#include "driver/driver.hpp"
#include "rl/llama_files.hpp"
#include "rl/torch/grpo_loss.hpp"
#include "rl/torch/learner.hpp"
#include "rl/torch/policy.hpp"

namespace rlrun::test {
namespace {

using rl::tensor_of;

TEST(Llama, SamplingWithTheCacheAgreesWithOneFullPass) {
  const rl::ModelConfig config;
  EXPECT_EQ(rl::llama_size(config), 75'712);
  const rl::Llama model(config, rl::initial_llama_weights(config, 1) * 3);
  std::mt19937_64 random(1);
  const auto episodes =
      rl::generate(model, std::vector<std::string>(8, "1234="), {12, 0.7, &random});
  std::vector<float> sampled;
  for (const rl::Episode& episode : episodes) {
    std::ranges::copy(episode.turns[1].logprobs, std::back_inserter(sampled));
  }
  EXPECT_GT(sampled.size(), 16);
  EXPECT_TRUE(rl::policy_logprobs(model, rl::pointers_to(episodes), 0.7)
                  .allclose(tensor_of(sampled), 1e-3, 1e-3));
}

TEST(GrpoLoss, AClippedTokenHasNoGradient) {
  const at::Tensor logprobs = tensor_of({0.5, 0.5, 0}).requires_grad_();
  const auto [loss, kl] =
      rl::grpo_loss({logprobs, tensor_of({0, 0, 0}), logprobs.detach(), tensor_of({1, -1, 2})}, {});
  loss.backward();
  const float ratio = std::exp(0.5F);
  EXPECT_NEAR(loss.item<float>(), (-1.2 + ratio - 2) / 3, 1e-6);
  EXPECT_TRUE(logprobs.grad().allclose(tensor_of({0, ratio, -2}) / 3));
}

TEST(GrpoLoss, R6_HugeLogRatiosLeaveTheGradientFinite) {
  const at::Tensor logprobs = tensor_of({-200, 0}).requires_grad_();
  const at::Tensor other = tensor_of({0, -200});
  rl::grpo_loss({logprobs, other, other, tensor_of({-1, -1})}, {}).loss.backward();
  EXPECT_TRUE(logprobs.grad().isfinite().all().item<bool>());
}

TEST(Learner, AdamsFirstStepIsTheRateAgainstTheGradient) {
  rl::Learner learner(tensor_of({3, -4}));
  EXPECT_FLOAT_EQ(learner.descend(learner.weights().square().sum(), {.lr = 0.5}), 10);
  EXPECT_TRUE(learner.weights().allclose(tensor_of({2.5, -3.5})));
}

TEST(Learner, R6_ANonFiniteGradientNeverReachesTheWeights) {
  rl::Learner learner(tensor_of({0, 1}));
  const Buffer before = learner.save().get();
  EXPECT_FALSE(std::isfinite(learner.descend(learner.weights().sqrt().sum(), {.lr = 1})));
  EXPECT_TRUE(std::ranges::equal(learner.save().get().bytes(), before.bytes()));
}

at::Tensor doubled(const at::Tensor& tensor) { return tensor.mul_(2); }
RLRUN_TASK(doubled);

TEST(Tensor, TravelsWithItsTypeAndShape) {
  for (const at::Tensor& tensor :
       {at::arange(600'000, at::kFloat).view({200, -1}).t(), at::arange(6, at::kBFloat16),
        at::arange(0, at::kLong), at::arange(3, at::kInt).sum()}) {
    const at::Tensor back = task<&doubled>(tensor).get();
    EXPECT_EQ(back.scalar_type(), tensor.scalar_type());
    EXPECT_TRUE(back.equal(tensor * 2));
  }
  EXPECT_FALSE(put(at::Tensor()).get().defined());
  EXPECT_THAT(error_of<Error>([] { std::ignore = put(at::arange(3).to_sparse()); }),
              HasSubstr("only dense tensors"));
}

TEST(Tensor, O2_IsAViewOfTheStoreThatNoWriteChanges) {
  const Ref<at::Tensor> stored = put(at::arange(8 * kMiB, at::kLong));
  const std::size_t before = memory_figure(getpid(), "RssAnon");
  const at::Tensor view = stored.get();
  EXPECT_EQ(view.max().item<long>(), 8 * kMiB - 1);
  EXPECT_LT(memory_figure(getpid(), "RssAnon"), before + 16 * kMiB);
  view.zero_();
  EXPECT_EQ(stored.get().max().item<long>(), 8 * kMiB - 1);
}

}  // namespace
}  // namespace rlrun::test

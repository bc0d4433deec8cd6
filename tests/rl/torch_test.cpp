#include <rlrun/rl/adamw.hpp>
#include <rlrun/rl/losses.hpp>

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <unistd.h>

#include "driver/driver.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"

namespace rlrun::test {
namespace {

using rl::tensor_of;

TEST(Losses, R6_HugeLogRatiosLeaveTheGradientFinite) {
  const at::Tensor logprobs = tensor_of({-200, 0}).requires_grad_();
  const at::Tensor other = tensor_of({0, -200});
  (rl::truncated_importance(logprobs - other, 2) *
       rl::policy_loss(logprobs, other, tensor_of({-1, -1}), 0.2, 0.2) +
   rl::kl_estimate(logprobs, other))
      .sum()
      .backward();
  EXPECT_TRUE(logprobs.grad().isfinite().all().item<bool>());
}

TEST(AdamW, TheFirstStepIsTheRateAgainstTheGradientAfterTheDecay) {
  rl::AdamW adam = rl::AdamW::starting_at(tensor_of({3, -4}));
  EXPECT_TRUE(adam.descend(tensor_of({6, -8}), 10, {.lr = 0.5, .weight_decay = 1}));
  EXPECT_TRUE(adam.weights.allclose(tensor_of({1, -1.5})));
  EXPECT_TRUE(adam.mean.allclose(tensor_of({0.06, -0.08}))) << "clipped to a norm of 1";
}

TEST(Buckets, AnArrayOfSeveralComesBackWholeAndInPart) {
  constexpr std::int64_t kCount = rl::kBucketBytes / 4 + 5;
  const at::Tensor array = at::arange(kCount, at::kInt);
  const rl::Buckets buckets = rl::to_buckets(array);
  ASSERT_EQ(buckets.size(), 2);
  EXPECT_TRUE(rl::load_array(buckets, at::kInt, kCount, array.options()).equal(array));
  const at::Tensor part = array.new_empty({8});
  rl::read_buckets(buckets, at::kInt, kCount - 8, part);
  EXPECT_TRUE(part.equal(array.slice(0, -8)));

  const Scratch folder;
  const rl::FileSum sum = rl::write_array(folder / "array.bin", "", buckets);
  const rl::ArrayFile file = rl::read_array(folder / "array.bin");
  EXPECT_EQ(file.sum, sum);
  EXPECT_TRUE(rl::load_array(file.array, at::kInt, kCount, array.options()).equal(array));
  EXPECT_THAT(error_of<Error>([&] { rl::load_array(buckets, at::kInt, 7, array.options()); }),
              HasSubstr("another size"));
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

// LibTorch has other kernels on a GPU, for attention above all. They must agree with the CPU's.
#include "rl/decoders.hpp"
#include "rl/models.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

class ModelOnAGpu : public testing::TestWithParam<rl::Precision> {
 protected:
  void SetUp() override {
    ASSERT_NE(device_.gpu, nullptr) << "CUDA_VISIBLE_DEVICES names no GPU";
    // Of uneven lengths, and some end early.
    std::vector<rl::Request> requests(24);
    for (std::size_t row = 0; row < requests.size(); ++row) {
      requests[row] = {rl::Tokens(1 + row * 7 % 40, static_cast<int>(row % 10)), 50, row};
    }
    const auto turns = rl::generate(*tensor_decoder(shape_, weights_.to(device_.options)), requests,
                                    toy_model().end_tokens, {.sequences = 16});
    for (std::size_t row = 0; row < turns.size(); ++row) {
      rl::Episode& episode = episodes_.emplace_back();
      episode.turns = {{.tokens = requests[row].context}, turns[row]};
      episode.turns[1].from_policy = true;
      std::ranges::copy(turns[row].logprobs, std::back_inserter(sampled_));
    }
  }

  [[nodiscard]] at::Tensor logprobs_under(const at::Tensor& weights) const {
    return rl::policy_logprobs({shape_, weights}, rl::pointers_to(episodes_), 1);
  }

  void expect_near(const at::Tensor& found, const at::Tensor& exact) const {
    const double error = found.cpu().sub(exact).norm().div(exact.norm()).item<double>();
    EXPECT_LT(error, GetParam() == rl::Precision::bf16 ? 0.03 : 1e-4);
  }

  // Heads of 64 are what the fused kernels take.
  rl::LlamaShape shape_ = toy_shape({.hidden_size = 256});
  rl::Device device_{GetParam(), 0};
  at::Tensor weights_ = rl::initial_llama_weights(shape_, 1);
  std::vector<rl::Episode> episodes_;
  std::vector<float> sampled_;
};
INSTANTIATE_TEST_SUITE_P(In, ModelOnAGpu, testing::Values(rl::Precision::fp32, rl::Precision::bf16),
                         [](const auto& info) {
                           return info.param == rl::Precision::bf16 ? "Bf16" : "Fp32";
                         });

TEST_P(ModelOnAGpu, DecodesWithTheCpusProbabilities) {
  expect_near(rl::tensor_of(sampled_), logprobs_under(weights_));
}

TEST_P(ModelOnAGpu, HasTheCpusGradient) {
  const auto gradient_at = [&](const at::Tensor& weights) {
    const at::Tensor leaf = weights.detach().requires_grad_();
    logprobs_under(leaf).mean().backward();
    return leaf.grad();
  };
  expect_near(gradient_at(weights_.to(device_.options)), gradient_at(weights_));
}

}  // namespace
}  // namespace rlrun::test

// The built-in engine's decoders.
#include "rl/decoders.hpp"
#include "rl/models.hpp"
#include "rl/rollout/turns.hpp"
#include "rl/torch/model/policy.hpp"
#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

class Decoding : public testing::Test {
 protected:
  void add_turns(std::vector<rl::Episode>& episodes, double temperature,
                 const rl::Truncation& truncation = {}) {
    std::tie(settings_.temperature, settings_.truncation) = std::tie(temperature, truncation);
    rl::add_turns(rl::pointers_to(episodes), settings_, *rl::make_tokenizer(toy_model(), {}), 1,
                  [&](const auto& requests) {
                    return rl::generate(*decoder_, requests, settings_.end_tokens);
                  });
  }

  rl::TurnSettings settings_ = rl::TurnSettings::of({.sampling = {.max_tokens = 12}}, toy_model());
  rl::LlamaShape shape_ = toy_shape();
  at::Tensor weights_ = rl::initial_llama_weights(shape_, 1).mul(3);
  rl::Llama model_{shape_, weights_};
  std::unique_ptr<rl::Decoder> decoder_ = cpu_decoder(shape_, weights_);
};

/// No size of this model is a multiple of a vector's.
rl::LlamaShape odd_shape() {
  rl::LlamaShape shape = toy_shape({.hidden_size = 108, .heads = 6, .intermediate_size = 75});
  shape.vocabulary_size = 150;
  shape.qkv_bias = shape.output_bias = shape.qk_norm = true;
  return shape;
}

/// Returns requests with common prefixes, and with each kind of sampling.
std::vector<rl::Request> random_requests(std::mt19937& random, std::size_t count) {
  const std::array<rl::Truncation, 4> truncations{{{}, {0.9}, {0.8, 5}, {1, 0, 0.1}}};
  std::vector<rl::Request> requests(count);
  for (rl::Request& request : requests) {
    request = {rl::Tokens(1 + random() % 40),
               static_cast<std::int64_t>(1 + random() % 25),
               random(),
               0.6 * static_cast<double>(random() % 3),
               truncations.at(random() % 4),
               static_cast<long>(random() % 3)};
    std::ranges::generate(request.context, [&] { return random() % 8 == 0 ? 3 : 4; });
  }
  return requests;
}

TEST_F(Decoding, R4_ASequenceHasTheSameBitsAloneAndInAnyBatch) {
  const rl::LlamaShape shape = odd_shape();
  const at::Tensor weights = rl::initial_llama_weights(shape, 1).mul(3);
  const auto holds_for = [&](const rl::cpu::Kernels& kernels, bool bf16, unsigned seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return static_cast<int>(1 + random() % most); };
    const std::vector<rl::Request> requests = random_requests(random, up_to(70));
    const auto together = cpu_decoder(shape, weights, bf16, up_to(3), kernels);
    rl::ContinuousBatch batch({up_to(70), up_to(2000), up_to(300)}, {7});
    std::vector<rl::Turn> turns(requests.size());
    for (auto next = requests.begin(); next != requests.end() || !batch.is_empty();) {
      for (int count = up_to(20); count > 0 && next != requests.end(); --count) batch.add(*next++);
      for (const auto& [id, turn] : batch.step(*together)) turns.at(id.arrival) = turn;
    }
    const auto alone = cpu_decoder(shape, weights, bf16, 1, kernels);
    for (std::size_t index = 0; index < requests.size(); ++index) {
      const rl::Turn own = rl::generate(*alone, {requests[index]}, {7}).at(0);
      RC_ASSERT(own.tokens == turns[index].tokens);
      RC_ASSERT(own.logprobs == turns[index].logprobs);
    }
  };
  for (const rl::cpu::Kernels& kernels : rl::cpu::usable_kernels()) {
    SCOPED_TRACE(kernels.name);
    check_property([&](unsigned seed) { holds_for(kernels, false, seed); }, 8);
    check_property([&](unsigned seed) { holds_for(kernels, true, seed); }, 8);
  }
}

TEST_F(Decoding, EveryDecoderHasTheTrainersLogProbabilities) {
  const rl::LlamaShape shape = odd_shape();
  const at::Tensor weights = rl::initial_llama_weights(shape, 1).mul(2).to(at::kBFloat16);
  const rl::Llama model(shape, weights.to(at::kFloat));
  std::mt19937 random(1);
  const std::vector<rl::Request> requests = random_requests(random, 40);
  const auto mean_gap_of = [&](rl::Decoder& decoder) {
    double sum = 0;
    for (std::size_t index = 0;
         rl::Turn turn : rl::generate(decoder, requests, {7}, {9, 200, 50})) {
      const rl::Request& request = requests[index++];
      turn.from_policy = true;
      const rl::Episode episode{{{.tokens = request.context}, turn}};
      const double temperature = request.temperature > 0 ? request.temperature : 1;
      const at::Tensor exact = rl::policy_logprobs(model, {&episode}, temperature);
      sum += exact.sub(rl::tensor_of(turn.logprobs)).abs().mean().item<double>();
    }
    return sum / static_cast<double>(requests.size());
  };
  for (const auto& [stored, bf16] : {std::pair(at::kFloat, false), std::pair(at::kBFloat16, false),
                                     std::pair(at::kFloat, true), std::pair(at::kBFloat16, true)}) {
    for (const auto& [name, decoder] : all_decoders(shape, weights.to(stored), bf16))
      EXPECT_LT(mean_gap_of(*decoder), bf16 ? 0.1 : 2e-5) << name << " from " << stored;
  }
}

TEST_F(Decoding, LayersAndLogitsThatAreComputedAgainGiveTheSameGradient) {
  std::vector<rl::Episode> episodes(6, {{{.messages = {{"user", "1234="}}}}});
  add_turns(episodes, 1);
  const auto gradient_under = [&](const rl::MemoryLimits& limits) {
    const at::Tensor weights = rl::initial_llama_weights(shape_, 1).requires_grad_();
    rl::Llama model(shape_, weights);
    model.limits = limits;
    rl::policy_logprobs(model, rl::pointers_to(std::as_const(episodes)), 1).sum().backward();
    return weights.grad();
  };
  const at::Tensor expected = gradient_under({});
  ASSERT_GT(expected.norm().item<float>(), 1);
  EXPECT_TRUE(gradient_under({.activation_bytes = 0, .logits = 50}).allclose(expected, 1e-3, 1e-4));
}

TEST_F(Decoding, WithTopPItsLogProbabilitiesAreStillTheTrainers) {
  std::vector<rl::Episode> episodes(8, {{{.messages = {{"user", "1234="}}}}});
  add_turns(episodes, 0.7, {0.6});
  for (const rl::Episode& episode : episodes) {
    const at::Tensor both = rl::logprobs_and_masses(model_, {&episode}, 0.7, {0.6});
    EXPECT_TRUE(both.select(1, 0).allclose(rl::tensor_of(episode.turns[1].logprobs), 1e-3, 1e-3));
    EXPECT_GE(both.select(1, 1).exp().min().item<double>(), 0.6);
  }
}

TEST_F(Decoding, UnevenRowsThatLeaveEarlyAgreeWithOnePassOverEachAlone) {
  EXPECT_EQ(rl::llama_size(shape_), 75'712);
  std::vector<rl::Episode> episodes(12);
  for (int turn = 0; turn < 2; ++turn) {
    for (int row = 0; rl::Episode & episode : episodes) {
      episode.turns.push_back({.messages = {{"user", std::string(row++ % 3, '7') + "="}}});
    }
    add_turns(episodes, 0.7);
  }
  std::set<std::size_t> lengths;
  std::vector<float> all;
  for (const rl::Episode& episode : episodes) {
    std::vector<float> sampled;
    for (const rl::Turn& turn : episode.turns)
      std::ranges::copy(turn.logprobs, std::back_inserter(sampled));
    EXPECT_TRUE(
        rl::policy_logprobs(model_, {&episode}, 0.7).allclose(rl::tensor_of(sampled), 1e-3, 1e-3));
    lengths.insert(episode.turns[1].tokens.size());
    all.insert(all.end(), sampled.begin(), sampled.end());
  }
  EXPECT_GT(lengths.size(), 2);
  EXPECT_TRUE(rl::policy_logprobs(model_, rl::pointers_to(std::as_const(episodes)), 0.7)
                  .allclose(rl::tensor_of(all), 1e-3, 1e-3));
}

TEST_F(Decoding, WhatRowsShareIsComputedOnce) {
  const rl::Packing packing({{1, 2, 3}, {1, 2, 3}, {1, 2, 4, 5}, {2}}, at::kCPU);
  EXPECT_EQ(packing.tokens.numel(), 6);
  EXPECT_EQ(packing.padded.size(0), 3);
}

TEST_F(Decoding, TruncatedSamplingDrawsFromTheLikeliestTokensInTheirProportions) {
  const rl::LlamaShape shape = odd_shape();
  const at::Tensor weights = rl::initial_llama_weights(shape, 1).mul(3);
  const rl::Tokens prompt{11, 1, 10};
  const at::Tensor odds =
      rl::Llama(shape, weights).forward(rl::Packing({prompt}, at::kCPU), {2}).div(2).softmax(-1);
  const auto [sorted, order] = odds.sort(-1, /*descending=*/true);
  for (const rl::Truncation truncation :
       {rl::Truncation{}, {0.6}, {1, 4}, {1, 0, 0.3}, {0.7, 20, 0.05}, {1e-9}}) {
    const at::Tensor kept = odds.scatter(1, order, rl::truncated(sorted.clone(), truncation));
    const std::vector<float> expected = rl::floats_of(kept.div(kept.sum()));
    std::vector<rl::Request> requests;
    while (requests.size() < 3000) requests.push_back({prompt, 1, requests.size(), 2, truncation});
    for (const auto& decoder : {cpu_decoder(shape, weights), tensor_decoder(shape, weights)}) {
      std::vector<double> shares(expected.size());
      for (const rl::Turn& turn : rl::generate(*decoder, requests, {}, {3000})) {
        const std::int32_t token = turn.tokens.at(0);
        shares.at(token) += 1.0 / 3000;
        ASSERT_GT(expected[token], 0);
        ASSERT_NEAR(std::exp(turn.logprobs.at(0)), odds.const_data_ptr<float>()[token], 1e-4);
      }
      EXPECT_THAT(shares, testing::Pointwise(testing::DoubleNear(0.03), expected));
    }
  }
}

TEST_F(Decoding, ATurnEndsAtAStopTokenOrWhereTheEpisodeIsFull) {
  const auto episode_with = [&](const std::string& prompt) {
    std::vector<rl::Episode> episodes{{{{.messages = {{"user", prompt}}}}}};
    add_turns(episodes, 0);
    return episodes[0];
  };
  settings_.end_tokens = {};
  decoder_ = cpu_decoder(shape_, rl::initial_llama_weights(shape_, 1));
  settings_.max_length = 6;
  const rl::Episode cut = episode_with("1=");
  EXPECT_EQ(cut.policy_tokens(), 3);
  EXPECT_TRUE(cut.truncated);
  EXPECT_EQ(episode_with("1234=").policy_tokens(), 0);

  settings_.end_tokens = {cut.turns[1].tokens[0]};
  EXPECT_EQ(
      rl::generate(*decoder_, {{cut.turns[0].tokens, 5, 0, 0}}, settings_.end_tokens)[0].tokens,
      settings_.end_tokens);
  EXPECT_FALSE(episode_with("1=").truncated);
}

}  // namespace
}  // namespace rlrun::test

// The built-in engine.
#include "rl/torch/engine/decoding.hpp"

#include "rl/models.hpp"
#include "rl/rollout/turns.hpp"
#include "rl/torch/model/policy.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

class Decoding : public testing::Test {
 protected:
  void add_turns(std::vector<rl::Episode>& episodes, rl::Decoding how) const {
    how.end_tokens = settings_.end_tokens;
    rl::add_turns(rl::pointers_to(episodes), settings_, *rl::make_tokenizer(toy_model(), {}), 1,
                  [&](const auto& requests) { return rl::generate(model_, requests, how); });
  }

  rl::TurnSettings settings_ = rl::TurnSettings::of({.sampling = {.max_tokens = 12}}, toy_model());
  rl::LlamaShape shape_ = toy_shape();
  rl::Llama model_{shape_, rl::initial_llama_weights(shape_, 1).mul(3)};
};

TEST_F(Decoding, LayersAndLogitsThatAreComputedAgainGiveTheSameGradient) {
  std::vector<rl::Episode> episodes(6, {{{.messages = {{"user", "1234="}}}}});
  add_turns(episodes, {1});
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
  add_turns(episodes, {0.7, {0.6}});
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
    add_turns(episodes, {0.7});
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

TEST_F(Decoding, TopPDrawsFromTheLikeliestTokensInTheirProportions) {
  const rl::Tokens prompt{11, 1, 10};
  std::vector<rl::Request> requests;
  while (requests.size() < 4000) requests.push_back({prompt, 1, requests.size()});
  const std::vector<float> odds =
      rl::floats_of(model_.forward(rl::Packing({prompt}, at::kCPU), {2}).div(4).softmax(-1));
  std::map<std::int32_t, double> shares;
  std::map<std::int32_t, double> told;
  for (const rl::Turn& turn : rl::generate(model_, requests, {4, {0.6}})) {
    shares[turn.tokens.at(0)] += 1.0 / 4000;
    told[turn.tokens[0]] = std::exp(turn.logprobs.at(0));
  }
  double kept = 0;
  double least = 1;
  for (const auto& [token, share] : shares) {
    kept += odds[token];
    least = std::min<double>(least, odds[token]);
  }
  EXPECT_GE(kept, 0.6);
  EXPECT_LT(kept - least, 0.6);
  EXPECT_EQ(std::ranges::count_if(odds, [&](float each) { return each >= least; }), shares.size());
  for (const auto& [token, share] : shares) {
    EXPECT_NEAR(share, odds[token] / kept, 0.03);
    EXPECT_NEAR(told[token], odds[token], 1e-4);
  }
}

TEST_F(Decoding, ATurnEndsAtAStopTokenOrWhereTheEpisodeIsFull) {
  const auto episode_with = [&](const std::string& prompt) {
    std::vector<rl::Episode> episodes{{{{.messages = {{"user", prompt}}}}}};
    add_turns(episodes, {});
    return episodes[0];
  };
  settings_.end_tokens = {};
  model_ = {shape_, rl::initial_llama_weights(shape_, 1)};
  settings_.max_length = 6;
  const rl::Episode cut = episode_with("1=");
  EXPECT_EQ(cut.policy_tokens(), 3);
  EXPECT_TRUE(cut.truncated);
  EXPECT_EQ(episode_with("1234=").policy_tokens(), 0);

  settings_.end_tokens = {cut.turns[1].tokens[0]};
  EXPECT_EQ(
      rl::generate(model_, {{cut.turns[0].tokens, 5}}, {.end_tokens = settings_.end_tokens})[0]
          .tokens,
      settings_.end_tokens);
  EXPECT_FALSE(episode_with("1=").truncated);
}

}  // namespace
}  // namespace rlrun::test

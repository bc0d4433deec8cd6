// The built-in engine's thread, and its weights.
#include "rl/rollout/engine.hpp"

#include "driver/driver.hpp"
#include "rl/batching/engine_loop.hpp"
#include "rl/decoders.hpp"
#include "rl/models.hpp"
#include "rl/weight_sync/delta.hpp"
#include "rl/weight_sync/replica.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

/// A model whose weights are made from their version's number. It runs a pass when the test lets
/// it.
class SteppedModel final : public rl::EngineModel, rl::Decoder {
 public:
  struct Counts {
    std::atomic<int> allowed = 0, passes = 0, fetches = 0, last_draws = 0;
  };
  static constexpr long kLostVersion = 13;

  explicit SteppedModel(Counts& counts) : counts_(counts) {}

  static std::unique_ptr<rl::Decoder> decoder_of(long version) {
    return cpu_decoder(toy_shape(), rl::initial_llama_weights(toy_shape(), version).mul(3));
  }
  void fetch(const rl::Weights& weights) override {
    if (weights.version == kLostVersion) throw ObjectLost("the weights went with their node");
    fetched_ = decoder_of(weights.version);
    ++counts_.fetches;
  }
  rl::Decoder& install() override {
    decoder_ = std::move(fetched_);
    return *this;
  }

 private:
  void run(const rl::Pass& pass, std::span<rl::Draw> draws) override {
    while (counts_.passes >= counts_.allowed) std::this_thread::sleep_for(100us);
    decoder_->run(pass, draws);
    counts_.last_draws = static_cast<int>(draws.size());
    ++counts_.passes;
  }

  Counts& counts_;
  std::unique_ptr<rl::Decoder> fetched_, decoder_;
};

class EngineThread : public testing::Test {
 protected:
  ~EngineThread() override { counts_.allowed = INT_MAX; }

  void start(bool in_flight) {
    loop_.emplace(rl::EngineLoop::Options{.takes_weights_in_flight = in_flight},
                  std::make_unique<SteppedModel>(counts_));
  }
  std::future<rl::Turn> ask(std::int64_t tokens, const rl::Weights& weights) {
    return std::async(std::launch::async, [=, this] {
      const std::vector<rl::Request> requests{{prompt_, tokens, 0, 0}};
      return sync_wait(loop_->sample(requests, weights)).at(0);
    });
  }
  void run_one_pass() {
    const int count = ++counts_.allowed;
    ASSERT_TRUE(eventually([&] { return counts_.passes == count; }));
  }
  /// Returns a long turn, in the middle of which a short one has asked for `later`.
  rl::Turn turn_that_meets(const rl::Weights& later) {
    auto first = ask(400, {.version = 1});
    for (int pass = 0; pass < 3; ++pass) run_one_pass();
    auto second = ask(2, later);
    while (counts_.fetches < 2) run_one_pass();
    for (int pass = 0; pass < 20; ++pass) run_one_pass();
    counts_.allowed = INT_MAX;
    EXPECT_EQ(second.get().version, later.version);
    return first.get();
  }
  static rl::Turn alone(long version, const rl::Tokens& context, std::int64_t tokens) {
    return rl::generate(*SteppedModel::decoder_of(version), {{context, tokens, 0, 0}}, {}).at(0);
  }

  rl::Tokens prompt_{11, 1, 2, 10};
  SteppedModel::Counts counts_;
  std::optional<rl::EngineLoop> loop_;
};

TEST_F(EngineThread, R1_InFlightEachTokenHasTheVersionThatMadeIt) {
  start(true);
  const rl::Turn turn = turn_that_meets({.version = 2});
  ASSERT_EQ(turn.version_changes.size(), 1);
  const std::int64_t cut = turn.version_changes[0].first_token;
  EXPECT_THAT((std::array{turn.version, turn.version_at(cut - 1), turn.version_at(cut)}),
              ElementsAre(1, 1, 2));
  rl::Turn expected = alone(1, prompt_, cut);
  prompt_.insert(prompt_.end(), expected.tokens.begin(), expected.tokens.end());
  std::ranges::copy(alone(2, prompt_, 400 - cut).logprobs, std::back_inserter(expected.logprobs));
  EXPECT_EQ(turn.logprobs, expected.logprobs);
}

TEST_F(EngineThread, R4_WithoutStalenessATurnKeepsItsWeights) {
  start(false);
  const rl::Turn turn = turn_that_meets({.version = 2});
  EXPECT_TRUE(turn.version_changes.empty());
  EXPECT_EQ(turn.logprobs, alone(1, prompt_, 400).logprobs);
}

TEST_F(EngineThread, R2_WeightsFromAfterARollbackNeverContinueATurn) {
  start(true);
  EXPECT_EQ(turn_that_meets({.version = 2, .lineage = 1}).logprobs,
            alone(1, prompt_, 400).logprobs);
}

TEST_F(EngineThread, LostWeightsFailOnlyTheCallsThatNeedThem) {
  start(true);
  auto first = ask(400, {.version = 1});
  run_one_pass();
  auto second = ask(2, {.version = SteppedModel::kLostVersion});
  while (second.wait_for(0s) != std::future_status::ready) run_one_pass();
  EXPECT_THROW(second.get(), ObjectLost);
  counts_.allowed = INT_MAX;
  EXPECT_EQ(first.get().logprobs, alone(1, prompt_, 400).logprobs);
}

TEST_F(EngineThread, ACancelledCallLeavesTheBatchAndABadOneLeavesTheEngineUsable) {
  start(false);
  const std::vector<rl::Request> requests(5, {prompt_, 400});
  const rl::Weights weights{.version = 1};
  EXPECT_THROW(sync_wait(with_timeout(loop_->sample(requests, weights), 200ms)), Timeout);
  counts_.allowed = INT_MAX;
  EXPECT_EQ(ask(3, weights).get().tokens.size(), 3);
  EXPECT_EQ(counts_.last_draws, 1);
  EXPECT_LE(counts_.passes, 4);
  prompt_ = {999};
  EXPECT_THAT(error_of<Error>([&] { ask(3, weights).get(); }), HasSubstr("token 999 is not in"));
  prompt_ = {1};
  EXPECT_EQ(ask(3, weights).get().version, 1);
}

TEST_F(EngineThread, S3_APassThatHangsIsNoticed) {
  int notices = 0;
  loop_.emplace(rl::EngineLoop::Options{.pass_limit = 10ms, .on_stuck = [&] { ++notices; }},
                std::make_unique<SteppedModel>(counts_));
  const std::vector<rl::Request> requests{{prompt_, 1}};
  const rl::Weights weights{.version = 1};
  EXPECT_TRUE(eventually([&] {
    EXPECT_THROW(sync_wait(with_timeout(loop_->sample(requests, weights), 200ms)), Timeout);
    return notices > 0;
  }));
}

TEST(Rollouts, NoEpisodeWaitsForAnothersTool) {
  rl::AsyncSampler say_seven = [](const std::vector<rl::Request>& requests,
                                  const rl::Weights& /*weights*/) -> Async<std::vector<rl::Turn>> {
    const rl::Turn seven{.tokens = {7}, .logprobs = {0}};
    co_return std::vector(requests.size(), seven);
  };
  const rl::Engine engine({{.max_tokens = 1, .max_length = 99, .group_size = 2}},
                          rl::make_tokenizer(toy_model(), {}), {[&] { return say_seven; }});
  Promise<> other_has_ended;
  int begun = 0;
  const rl::detail::AsyncPlay play = [&](rl::AsyncDialogue& dialogue) -> Async<> {
    const bool is_slow = begun++ == 0;
    for (int turn = 0; turn < 3; ++turn) {
      dialogue.observe("1=");
      co_await dialogue.generate();
      if (is_slow) co_await with_timeout(other_has_ended.ref(), kPatience);
    }
    if (!is_slow) other_has_ended.set();
  };
  const rl::Samples samples = sync_wait(engine.play_group({}, {}, {.coroutine = &play}));
  for (const rl::Episode& episode : samples.episodes) EXPECT_EQ(episode.policy_tokens(), 3);
}

TEST(Delta, ChangesGiveTheNewArrayExactly) {
  check_property([](unsigned seed) {
    std::mt19937 random(seed);
    std::vector<std::uint16_t> from(random() % 50'000);
    std::ranges::generate(from, std::ref(random));
    std::vector<std::uint16_t> to = from;
    const unsigned rarity = 1U << random() % 16;
    for (std::uint16_t& weight : to) weight ^= random() % rarity == 0 ? 1U << random() % 16 : 0;
    const auto changes =
        rl::encode_changes(as_bytes(std::span(from)), as_bytes(std::span(to)), SIZE_MAX);
    RC_ASSERT(rl::apply_changes(as_bytes(std::span(*changes)), as_writable_bytes(std::span(from))));
    RC_ASSERT(from == to);
    // Any other bytes stay within the array.
    std::ignore = rl::apply_changes(as_bytes(std::span(to)), as_writable_bytes(std::span(from)));
  });
}

class Deltas : public testing::Test {
 protected:
  /// Changes one weight in `rarity`, and returns them as the trainer on another node would.
  rl::Weights step(std::int64_t rarity) {
    array_.slice(0, 0, array_.numel(), rarity).add_(1);
    rl::Weights next{last_.version + 1, 1, rl::to_buckets(array_), {}, true};
    next.delta = rl::delta_between(last_, next);
    if (next.delta) ++next.delta->node;
    return last_ = next;
  }
  /// Returns whether the replica gets the right weights, and by the delta.
  bool takes_delta(const rl::Weights& weights) {
    const rl::Buckets buckets = replica_.fetch(weights);
    EXPECT_TRUE(rl::view_of(buckets.at(0).get(), at::kBFloat16).equal(array_));
    return buckets[0].future() != weights.buckets[0].future();
  }

  at::Tensor array_ = rl::initial_llama_weights(toy_shape(), 1).to(at::kBFloat16);
  rl::Weights last_;
  rl::Replica replica_;
};

TEST_F(Deltas, R2_AnEngineThatIsBehindOrWhoseSumDiffersGetsTheWhole) {
  EXPECT_FALSE(takes_delta(step(50)));
  EXPECT_TRUE(takes_delta(step(50)));
  EXPECT_NEAR(last_.delta->share, 1.5 / 50, 1e-3);
  EXPECT_TRUE(takes_delta(step(INT_MAX)));
  step(50);
  EXPECT_FALSE(takes_delta(step(50)));
  // The trainer has other weights under the number that the engine has.
  array_[1] += 1;
  last_.buckets = rl::to_buckets(array_);
  EXPECT_FALSE(takes_delta(step(50)));
  EXPECT_TRUE(takes_delta(step(50)));
}

TEST_F(Deltas, TheWholeIsUsedWhereItIsFaster) {
  replica_.fetch(step(50));
  rl::Weights here = step(50);
  here.delta->node = self().node.id;
  EXPECT_FALSE(takes_delta(here));
  EXPECT_FALSE(takes_delta(step(50))) << "on the trainer's node it keeps no version";
  EXPECT_FALSE(step(2).delta.has_value());
}

}  // namespace
}  // namespace rlrun::test

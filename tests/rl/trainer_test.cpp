// The trainer's ranks, as actors.
#include <rlrun/rl.hpp>
#include <rlrun/rl/adamw.hpp>

#include <ATen/ops/cat.h>
#include <boost/algorithm/string/replace.hpp>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "driver/driver.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model/toy_tokenizer.hpp"
#include "rl/models.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"
#include "rl/weight_sync/publisher.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

rl::Config small_config(rl::Loss loss = rl::Loss::dapo) {
  return {.toy = {.layers = 1, .hidden_size = 8, .heads = 2, .intermediate_size = 11},
          .trainer = {.lr = 1e-3, .lr_warmup_steps = 0, .max_norm = 0.1, .loss = loss}};
}

rl::RunAssets small_assets() {
  const rl::ToyConfig toy = small_config().toy;
  return {toy_model(toy), rl::to_buckets(rl::initial_llama_weights(toy_shape(toy), 1).mul(4))};
}

/// Of uneven lengths, and not a multiple of any number of ranks.
rl::Batch batch_of_seven() {
  rl::Experience group;
  for (int i = 0; i < 7; ++i) {
    const rl::Tokens answer = rl::encode_answer(std::string(i % 4, static_cast<char>('0' + i)));
    const std::vector<float> logprobs(answer.size(), -2.5);
    group.samples.episodes.push_back(
        {{{.tokens = rl::encode_prompt("12=")}, {true, 0, "", answer, logprobs}}});
    group.reference.push_back(logprobs);
    group.rewards.push_back(i % 3);
  }
  group.advantages = rl::group_advantages(group.rewards);
  return {0, {group}};
}

class Ranks {
 public:
  Ranks(int size, const rl::Config& config)
      : group(spawn_group<rl::Trainer>(size, {}, config, small_assets())) {
    rl::detail::ProcessGroupPost post(size > 1 ? size : 0);
    for (auto& inbox : post) inbox = channel<std::pair<int, Ref<Buffer>>>({.capacity = 8});
    get(group.call_all<&rl::Trainer::load>(rl::TrainerState{}, post));
  }

  std::vector<rl::Metrics> step(const rl::Batch& batch) const {  // NOLINT(*-nodiscard)
    return get(group.call_all<&rl::Trainer::step>(batch));
  }

  [[nodiscard]] at::Tensor saved(rl::Buckets rl::TrainerState::* array) const {
    std::vector<at::Tensor> pieces{rl::tensor_of({})};
    for (const rl::TrainerState& part : get(group.call_all<&rl::Trainer::save>())) {
      for (const Ref<Buffer>& bucket : part.*array) {
        pieces.push_back(rl::view_of(bucket.get(), at::kFloat));
      }
    }
    return at::cat(pieces);
  }

  Group<rl::Trainer> group;
};

class EachLoss : public testing::TestWithParam<rl::Loss> {};

TEST_P(EachLoss, SeveralRanksWithMicroBatchesAgreeWithOne) {
  const int size = GetParam() == rl::Loss::dapo ? 2 : 3;
  rl::Config config = small_config(GetParam());
  config.trainer.epochs = 2;
  const Ranks one(1, config);
  config.trainer.micro_batch_size = 2;
  const Ranks several(size, config);

  for (int step = 0; step < 3; ++step) {
    const rl::Metrics expected = one.step(batch_of_seven()).front();
    EXPECT_GT(expected.at("grad_norm"), config.trainer.max_norm);
    for (const rl::Metrics& metrics : several.step(batch_of_seven())) {
      for (const auto& [name, value] : expected) EXPECT_NEAR(metrics.at(name), value, 1e-4) << name;
    }
  }
  using State = rl::TrainerState;
  for (const auto array : {&State::policy, &State::critic, &State::mean}) {
    EXPECT_TRUE(several.saved(array).allclose(one.saved(array), 1e-4, 1e-6));
  }
  // The second moments are about 1e-6 themselves.
  EXPECT_TRUE(several.saved(&State::square).allclose(one.saved(&State::square), 1e-4, 1e-10));
  EXPECT_FALSE(
      one.saved(&State::policy).allclose(rl::view_of(small_assets().base[0].get(), at::kFloat)));
  const State own = several.group[0].call<&rl::Trainer::save>().get();
  EXPECT_LE(own.mean[0].get().bytes().size(), one.saved(&State::mean).nbytes() / size + 4);
}

INSTANTIATE_TEST_SUITE_P(Trainer, EachLoss,
                         testing::Values(rl::Loss::dapo, rl::Loss::grpo, rl::Loss::ppo));

class BothBackEnds : public testing::TestWithParam<rl::Loss> {};

TEST_P(BothBackEnds, GiveTheSameFiguresAndWeights) {
  const std::string python = cache_folder() / "pytest/bin/python";
  if (!std::filesystem::exists(python)) GTEST_SKIP() << "run scripts/setup pytest";
  rl::Config config = small_config(GetParam());
  config.trainer.micro_batch_size = 3;
  config.trainer.weight_decay = 0.1;
  config.sampling.temperature = 0.7;
  if (GetParam() == rl::Loss::supervised) config.trainer.kl = 0;
  if (GetParam() == rl::Loss::grpo) config.trainer.correction = rl::Correction::sequence;
  if (GetParam() == rl::Loss::dr_grpo) config.trainer.correction = rl::Correction::none;
  if (GetParam() == rl::Loss::dapo || GetParam() == rl::Loss::ppo) config.trainer.epochs = 2;
  if (GetParam() == rl::Loss::gspo || GetParam() == rl::Loss::cispo) {
    config.trainer.epochs = 2;
    config.trainer.clip = config.trainer.clip_high = 1e-3;
    config.trainer.masks_correction = GetParam() == rl::Loss::cispo;
    config.trainer.correction_floor = 0.5;
    config.trainer.entropy = 0.05;
    config.sampling.top_k = 9;
    config.sampling.min_p = 0.05;
  }
  config.inference.backend = rl::Backend::vllm;
  config.sampling.top_p = 0.8;
  // DPPO's case has two mini-batches, and an episode with two branches.
  rl::Batch batch = batch_of_seven();
  if (GetParam() == rl::Loss::dppo) {
    config.trainer.mini_batches = 2;
    config.trainer.clip = config.trainer.clip_high = 0.02;
    rl::Experience& second = batch.groups.emplace_back(batch_of_seven().groups[0]);
    std::vector<rl::Turn>& turns = second.samples.episodes[2].turns;
    turns.push_back({.tokens = rl::encode_prompt("7="), .starts_over = true});
    turns.push_back({true, 0, "", {7}, {-2}});
    second.reference[2].push_back(-2);
  }
  const Ranks built_in(1, config);

  const Scratch folder;
  rl::RunAssets assets = small_assets();
  rl::write_llama(folder / "base", assets.model, assets.base);
  assets.model.folder = folder / "base";
  const auto fsdp = spawn_group<rl::Trainer>(
      2, {.env = {{"RLRUN_PYTHON", python}}, .collective = true}, config, assets);
  get(fsdp.call_all<&rl::Trainer::load>(rl::TrainerState{}, rl::detail::ProcessGroupPost()));

  for (int step = 0; step < 3; ++step) {
    const rl::Metrics expected = built_in.step(batch).front();
    for (const rl::Metrics& metrics : get(fsdp.call_all<&rl::Trainer::step>(batch))) {
      EXPECT_EQ(metrics.size(), expected.size());
      for (const auto& [name, value] : expected) {
        EXPECT_NEAR(metrics.at(name), value, 1e-5 * std::max(1.0, std::abs(value))) << name;
      }
    }
  }
  rl::Batch broken = batch_of_seven();
  broken.groups[0].advantages[0] = broken.groups[0].rewards[0] = 1e300;
  if (GetParam() != rl::Loss::supervised) {
    EXPECT_EQ(get(fsdp.call_all<&rl::Trainer::step>(broken))[1].at("skipped_updates"),
              config.trainer.epochs);
  }
  rl::export_model(fsdp, assets.model, folder / "final", /*is_final=*/true);
  const rl::Buckets written =
      rl::torch_backends().read_safetensors(folder / "final", assets.model, rl::Head::policy);
  EXPECT_TRUE(rl::view_of(written.at(0).get(), at::kFloat)
                  .allclose(built_in.saved(&rl::TrainerState::policy), 0, 2e-5));
  const auto alone = fsdp[0].call<&rl::Trainer::complete>(std::vector<rl::Prompt>(1));
  EXPECT_THAT(error_of<RemoteError>([&] { std::ignore = alone.get(); }),
              HasSubstr("no rank holds the whole model"));
  for (const int rank : {0, 1}) fsdp[rank].kill();
}

INSTANTIATE_TEST_SUITE_P(Trainer, BothBackEnds,
                         testing::Values(rl::Loss::dapo, rl::Loss::grpo, rl::Loss::dr_grpo,
                                         rl::Loss::ppo, rl::Loss::gspo, rl::Loss::cispo,
                                         rl::Loss::dppo, rl::Loss::supervised));

TEST(Trainer, AGroupWithoutAdvantagesIsNotComputedButStillCountsInTheMean) {
  rl::Config config = small_config();
  config.trainer.kl = 0;
  config.trainer.micro_batch_tokens = 16;
  rl::Batch batch = batch_of_seven();
  const double alone = Ranks(1, config).step(batch)[0].at("grad_norm");
  batch.groups.push_back(batch.groups[0]);
  batch.groups[1].advantages = rl::group_advantages(std::vector(7, 0.1));
  batch.groups[1].samples.episodes[0].turns[0].tokens = {1000};  // The model would refuse it.
  EXPECT_NEAR(Ranks(1, config).step(batch)[0].at("grad_norm"), alone / 2, 1e-5);
}

TEST(Trainer, R6_WhatIsNotFiniteOnOneRankMakesAllSkipTheUpdate) {
  const Ranks ranks(2, small_config());
  const at::Tensor before = ranks.saved(&rl::TrainerState::policy);
  rl::Batch nan_logprob = batch_of_seven();
  nan_logprob.groups[0].samples.episodes[6].turns[1].logprobs[0] = NAN;
  rl::Batch huge_advantage = batch_of_seven();
  huge_advantage.groups[0].advantages[0] = 1e300;
  for (const rl::Batch& batch : {nan_logprob, huge_advantage}) {
    for (const rl::Metrics& metrics : ranks.step(batch))
      EXPECT_EQ(metrics.at("skipped_updates"), 1);
  }
  EXPECT_TRUE(ranks.saved(&rl::TrainerState::policy).equal(before));
  EXPECT_EQ(ranks.saved(&rl::TrainerState::square).sum().item<double>(), 0);
  EXPECT_EQ(ranks.step(batch_of_seven())[1].at("skipped_updates"), 0);
}

TEST(Trainer, R6_OddBatchesLeaveTheWeightsFinite) {
  for (const rl::Loss loss : {rl::Loss::grpo, rl::Loss::ppo}) {
    const Ranks ranks(2, small_config(loss));
    rl::Batch all_masked = batch_of_seven();
    for (rl::Episode& episode : all_masked.groups[0].samples.episodes) episode.turns.pop_back();
    rl::Batch one_token = batch_of_seven();
    one_token.groups[0].samples.episodes.resize(1);
    rl::Batch far_apart = batch_of_seven();
    far_apart.groups[0].reference[0][0] = 200;
    far_apart.groups[0].reference[1][0] = -200;
    far_apart.groups[0].samples.episodes[2].turns[1].logprobs = {-200, 200, 0};
    for (const rl::Batch& batch : {rl::Batch{}, all_masked, one_token, far_apart}) {
      EXPECT_EQ(ranks.step(batch)[0].at("skipped_updates"), 0);
    }
    EXPECT_TRUE(ranks.saved(&rl::TrainerState::policy).isfinite().all().item<bool>());
  }
}

TEST(Trainer, InBf16ItKeepsUpdatesThatAreTooSmallForThatType) {
  rl::Config config = small_config();
  config.model.precision = rl::Precision::bf16;
  config.trainer.lr = 1e-5;
  const Ranks ranks(2, config);
  const at::Tensor before = ranks.saved(&rl::TrainerState::policy);
  ranks.step(batch_of_seven());
  const at::Tensor after = ranks.saved(&rl::TrainerState::policy);
  EXPECT_NEAR(after.sub(before).abs().median().item<double>(), 1e-5, 1e-6);

  const rl::Weights weights =
      ranks.group[0].call<&rl::Trainer::publish>(1, 0, std::vector<rl::detail::Order>()).get();
  ASSERT_TRUE(weights.bf16);
  EXPECT_TRUE(rl::view_of(weights.buckets[0].get(), at::kBFloat16).equal(after.to(at::kBFloat16)));
}

TEST(Trainer, ARankThatWaitsTooLongForAnotherEndsAndSaysWhy) {
  rl::Config config = small_config();
  config.roles.trainer.deadline = 5;
  const Ranks ranks(2, config);
  EXPECT_THAT(
      error_of<ActorDied>([&] { ranks.group[0].call<&rl::Trainer::step>(batch_of_seven()).get(); }),
      HasSubstr("an exchange with the others failed"));
}

TEST(Trainer, TheLearningRateFollowsTransformersSchedules) {
  const boost::json::value rates =
      boost::json::parse(read_file(references() / "expected.json")).at("rates");
  rl::Config config = small_config();
  config.max_steps = 8;
  config.trainer.lr_warmup_steps = 3;
  for (const auto schedule : {rl::Schedule::linear, rl::Schedule::constant, rl::Schedule::cosine}) {
    config.trainer.schedule = schedule;
    const Ranks ranks(1, config);
    for (rl::Batch batch = batch_of_seven(); batch.step < 8; ++batch.step) {
      EXPECT_NEAR(ranks.step(batch)[0].at("lr"),
                  rates.at(static_cast<int>(schedule)).at(batch.step).to_number<double>(), 1e-15);
    }
  }
}

TEST(Trainer, TheNormOfALargeGradientIsRight) {
  const at::Tensor gradient = rl::tensor_of({0.1F}).expand({100'000'000}).contiguous();
  EXPECT_NEAR(rl::norm_of(gradient), 1000, 0.1);
}

TEST(Reference, ItsMemoryFollowsTheMicroBatchAndItsResultDoesNot) {
  rl::Config config = small_config();
  rl::RunAssets assets = small_assets();
  boost::replace_first(assets.model.files.at("config.json"), R"("vocab_size":13)",
                       R"("vocab_size":100000)");
  const rl::LlamaShape shape = rl::llama_shape_of(assets.model);
  ASSERT_EQ(shape.vocabulary_size, 100'000);
  assets.base = rl::to_buckets(rl::initial_llama_weights(shape, 1));
  rl::Samples samples;
  for (int episode = 0; episode < 16; ++episode) {
    samples.episodes.push_back({{{.tokens = {episode}}, {true, 0, "", rl::Tokens(99, episode)}}});
  }
  samples.episodes[3].turns.pop_back();
  const auto logprobs_with = [&](std::int64_t tokens) {
    config.trainer.micro_batch_tokens = tokens;
    return rl::Reference(config, assets).logprobs(samples);
  };
  const std::size_t before = memory_figure(getpid(), "VmHWM");
  const rl::Logprobs in_parts = logprobs_with(100);
  // All logits at once would take 570 MiB, and as much again for their softmax.
  EXPECT_LT(memory_figure(getpid(), "VmHWM") - before, 400 * kMiB);
  const rl::Logprobs whole = logprobs_with(1600);
  for (std::size_t row = 0; row < whole.size(); ++row) {
    EXPECT_THAT(in_parts.at(row), testing::Pointwise(testing::FloatNear(1e-4), whole[row]));
  }
}

TEST(Trainer, ABlankOneRefusesToTrain) {
  const auto trainer = spawn<rl::Trainer>({}, small_config(), small_assets());
  EXPECT_THAT(error_of<RemoteError>([&] { trainer.call<&rl::Trainer::step>(rl::Batch{}).get(); }),
              HasSubstr("this trainer is blank"));
}

}  // namespace
}  // namespace rlrun::test

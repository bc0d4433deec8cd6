// What the driver decides: the order of the prompts, and what is trained on.
#include <rlrun/rl/advantages.hpp>

#include <cmath>
#include <fstream>
#include <random>

#include "base/hash.hpp"
#include "rl/algorithms/group_filter.hpp"
#include "rl/algorithms/reward_shaping.hpp"
#include "rl/data/prompt_loader.hpp"
#include "rl/data/reverse_digits.hpp"
#include "rl/model/model_folder.hpp"
#include "rl/tracking/batch_file.hpp"
#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using testing::DoubleEq;
using testing::FloatEq;

TEST(Advantages, AreInUnitsOfTheSampleDeviation) {
  const double unit = 0.5 + 1e-4;
  EXPECT_THAT(
      rl::group_advantages({1, 0, 0, 0}),
      testing::Pointwise(DoubleEq(), {0.75 / unit, -0.25 / unit, -0.25 / unit, -0.25 / unit}));
  EXPECT_THAT(rl::group_advantages({3, 1}, false), ElementsAre(1, -1));
  EXPECT_THAT(rl::group_advantages({1, 1}), ElementsAre(0, 0));
  EXPECT_THAT(rl::group_advantages({1}), ElementsAre(0));
}

TEST(Advantages, AnEpisodeThatWasCutShortCountsOnItsLastValue) {
  EXPECT_THAT(rl::gae({1, 1}, {0, 0}, 0.5, 1, 8).returns, ElementsAre(FloatEq(3.5), FloatEq(5)));
  EXPECT_THAT(error_of<Error>([] { rl::gae({1}, {}, 1, 1); }), HasSubstr("1 rewards for 0 values"));
}

TEST(ReverseDigits, NoInputIsBothTrainedOnAndHeldOut) {
  const rl::Dataset data = rl::reverse_digits(0);
  std::set<std::string> seen;
  for (const rl::Prompt& prompt : data.training) seen.insert(prompt.text);
  for (const rl::Prompt& prompt : data.held_out) seen.insert(prompt.text);
  EXPECT_EQ(data.held_out.size(), 1'000);
  EXPECT_EQ(data.training.size(), 9'000);
  EXPECT_EQ(seen.size(), 10'000);
}

TEST(PromptLoader, R3_WhateverIsUnderWayAtARollbackEachPromptComesOnceAnEpoch) {
  check_property([](const std::vector<std::uint8_t>& moves) {
    constexpr long kPrompts = 7;
    std::vector<rl::Prompt> prompts(kPrompts);
    for (long i = 0; i < kPrompts; ++i) prompts[i].text = std::to_string(i);
    rl::PromptLoader loader(rl::PromptTable(prompts), 1);

    struct Past {
      long step = 0;
      std::vector<rl::Prompt> used{};
      rl::DataPosition position{};
    } now, saved;
    std::map<long, std::vector<rl::Prompt>> out;
    for (const int move : moves) {
      if (const long step = now.step + move / 8 % 3; move % 8 < 4) {
        out[step].push_back(loader.take(step, 0));
      } else if (move % 8 == 4) {
        for (const rl::Prompt& prompt : std::exchange(out[step], {}))
          loader.give_back(prompt.index);
      } else if (move % 8 < 7) {
        std::ranges::copy(out[now.step], std::back_inserter(now.used));
        loader.settle(now.step++);
        if (move % 8 == 6) saved = {now.step, now.used, loader.position()};
      } else {
        now = saved;
        out.clear();
        loader.restore(saved.position);
      }
    }

    loader.restore(saved.position);
    const long epochs = saved.position.next / kPrompts + 1;
    while (std::ssize(saved.used) < epochs * kPrompts) saved.used.push_back(loader.take(0, 0));
    std::set<std::pair<long, std::string>> distinct;
    for (const rl::Prompt& prompt : saved.used) {
      RC_ASSERT(prompt.index < epochs * kPrompts);
      RC_ASSERT(distinct.emplace(prompt.index / kPrompts, prompt.text).second);
    }
  });
}

rl::Experience group_with(const std::vector<double>& rewards,
                          const std::vector<long>& versions = {}) {
  rl::Episode episode{{{}}};
  for (const long version : versions) episode.turns.push_back({true, version});
  return {{{}, std::vector(rewards.size(), episode)}, rewards};
}

std::string reason_for(const rl::Experience& group, const rl::Config& config) {
  return rl::judge(group, 5, config.max_staleness, config.sampling).value_or(rl::Drop{}).reason;
}

TEST(Verdict, R1_TheOldestOfThePolicysTurnsDecides) {
  EXPECT_EQ(reason_for(group_with({0, 1}, {3, 5}), {.max_staleness = 2}), "");
  EXPECT_EQ(reason_for(group_with({0, 1}, {2, 5}), {.max_staleness = 2}), "stale");
}

TEST(Verdict, R6_ARewardThatIsNotFiniteDropsItsGroup) {
  EXPECT_EQ(reason_for(group_with({0, NAN}), {}), "not_finite");
  EXPECT_EQ(reason_for(group_with({-INFINITY, 0}), {}), "not_finite");
}

TEST(Verdict, EqualRewardsDropAGroupOnlyOnRequest) {
  const rl::Config dapo{.sampling = {.drop_uniform_groups = true}};
  EXPECT_EQ(reason_for(group_with({1, 1}), {}), "");
  EXPECT_EQ(reason_for(group_with({1, 1}), dapo), "uniform");
  EXPECT_EQ(reason_for(group_with({1, 1, 0}), dapo), "");
}

TEST(Verdict, TheOverlongPenaltyRisesOverItsBuffer) {
  rl::Batch batch{0, {group_with({1, 1, 1}, {0})}};
  for (std::size_t i = 0; i < 3; ++i) {
    batch.groups[0].samples.episodes[i].turns[1].tokens.resize(6 + 2 * i);
  }
  rl::give_advantages(batch, {.max_tokens = 10, .overlong_buffer = 4}, rl::Advantage::group_std, 0);
  EXPECT_THAT(batch.groups[0].rewards, ElementsAre(1, 0.5, 0));
}

TEST(BatchFile, R10_DoublesComeBackBitForBit) {
  rl::Experience group;
  group.rewards = {-0.0, 1, 1e-300};
  std::mt19937_64 random(1);
  while (group.rewards.size() < 1000)
    group.rewards.push_back(std::uniform_real_distribution<double>(-1, 1)(random));
  const rl::Turn reply{.from_policy = true, .text = "1.5 \"-2\" \\", .tokens = {7}};
  group.samples.episodes.assign(group.rewards.size(), rl::Episode{.turns = {reply}});
  const rl::Config config{};
  rl::BatchFile file(config, 1);
  file.add(group);
  file.close({.figures = {{"pass@1", group.rewards.back()}}});

  const Scratch folder;
  const auto batch = rl::read_batch_file(folder.write("step_1.jsonl", file.text()));
  ASSERT_TRUE(batch.has_value());
  EXPECT_EQ(batch->groups.at(0).rewards, group.rewards);
  EXPECT_TRUE(std::signbit(batch->groups.at(0).rewards.at(0)));
  EXPECT_EQ(batch->figures.at("pass@1"), group.rewards.back());
}

TEST(WeightFiles, ABaseModelOutlivesAnOriginalThatIsOverwrittenAndSharesTheHubsBlobs) {
  namespace fs = std::filesystem;
  const Scratch folder;
  for (const char* name : {"own", "blobs", "snapshot"}) fs::create_directory(folder / name);
  const std::string original = folder.write("own/model.safetensors", "old");
  rl::link_weights(folder / "own", folder / "base");
  std::ofstream(original) << "new";
  EXPECT_EQ(sha256_of_file(folder / "base/model.safetensors"), hex_sha256("old"));

  const std::string blob = folder.write("blobs/0a", "blob");
  fs::create_symlink("../blobs/0a", folder / "snapshot/model.safetensors");
  rl::link_weights(folder / "snapshot", folder / "base");
  EXPECT_EQ(fs::hard_link_count(blob), 2);
}

TEST(WeightFiles, AnUnchangedOneIsReadOnceByAnyOfItsLinks) {
  namespace fs = std::filesystem;
  const Scratch folder;
  const std::string file = folder.write("a", "old");
  const auto written = fs::last_write_time(file) - std::chrono::hours(1);
  fs::last_write_time(file, written);
  EXPECT_EQ(rl::sha256_of_weight_file(file), hex_sha256("old"));

  // Only a second reading could see a change that keeps the size and the time.
  fs::create_hard_link(file, folder / "b");
  std::ofstream(file) << "new";
  fs::last_write_time(file, written);
  EXPECT_EQ(rl::sha256_of_weight_file(folder / "b"), hex_sha256("old"));
  fs::last_write_time(file, written + std::chrono::minutes(1));
  EXPECT_EQ(rl::sha256_of_weight_file(folder / "b"), hex_sha256("new"));
}

}  // namespace
}  // namespace rlrun::test

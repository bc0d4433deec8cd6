// How a batch is divided over FSDP2 ranks.
#include "rl/hosted/micro_batches.hpp"

#include <random>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(MicroBatches, EachEpisodeIsInOneThatKeepsTheLimitsAndRanksGetEquallyMany) {
  std::mt19937 random(1);  // NOLINT(*-msc51-cpp, *-random-generator-seed): the test is seeded
  const auto up_to = [&](std::int64_t most) {
    return std::uniform_int_distribution(1L, most)(random);
  };
  for (int round = 0; round < 300; ++round) {
    std::vector<std::int64_t> lengths(up_to(80) - 1);
    std::ranges::generate(lengths, [&] { return up_to(120); });
    const std::size_t ranks = up_to(5);
    const rl::MicroBatchLimits limits{up_to(10), up_to(400), round % 2 == 0};
    const auto bins = rl::balance(lengths, ranks, limits);
    ASSERT_TRUE(!bins.empty() && bins.size() % ranks == 0);
    std::vector<int> seen(lengths.size());
    for (const auto& bin : bins) {
      std::int64_t sum = 0;
      std::int64_t longest = 0;
      for (const std::size_t index : bin) {
        ++seen.at(index);
        sum += lengths[index];
        longest = std::max(longest, lengths[index]);
      }
      const std::int64_t tokens = limits.packs ? sum : longest * std::ssize(bin);
      EXPECT_TRUE(bin.size() == 1 || tokens <= limits.tokens) << round;
      EXPECT_LE(std::ssize(bin), limits.episodes) << round;
    }
    EXPECT_THAT(seen, testing::Each(1)) << round;
  }
}

TEST(MicroBatches, RanksGetEquallyManyTokensAndNotEpisodes) {
  const std::vector<std::int64_t> lengths{10, 10, 40, 10, 10};
  EXPECT_EQ(rl::balance(lengths, 2, {100, 100}),
            (std::vector<std::vector<std::size_t>>{{2}, {0, 1, 3, 4}}));
}

}  // namespace
}  // namespace rlrun::test

#include "rl/data/reverse_digits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rl/common/seeds.hpp"

namespace rlrun::rl {

Dataset reverse_digits(std::int64_t seed) {
  constexpr int kInputs = 10'000;
  constexpr int kHeldOut = 1'000;
  std::vector<Prompt> all;
  for (int input = 0; input < kInputs; ++input) {
    const std::string digits = fmt::format("{:04}", input);
    all.push_back({.text = digits + "=", .answer = {digits.rbegin(), digits.rend()}});
  }
  all = shuffled(std::move(all), seed_for(seed, Purpose::split));
  return {{all.begin(), all.end() - kHeldOut}, {all.end() - kHeldOut, all.end()}};
}

std::vector<Prompt> warm_up_examples(const std::vector<Prompt>& training,
                                     const WarmUpConfig& warm_up, std::int64_t seed, long step) {
  std::mt19937_64 random(seed_for(seed, Purpose::warm_up, step));
  std::bernoulli_distribution echoes(warm_up.echo_share);
  std::vector<Prompt> examples(warm_up.batch_size);
  for (Prompt& example : examples) {
    example = training[random() % training.size()];
    if (echoes(random)) std::ranges::reverse(example.answer);
  }
  return examples;
}

}  // namespace rlrun::rl

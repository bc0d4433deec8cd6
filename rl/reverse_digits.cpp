#include "rl/reverse_digits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "rl/seeds.hpp"

namespace rlrun::rl {
namespace {

constexpr int kInputs = 10'000;
constexpr int kHeldOut = 1'000;

Prompt prompt_for(int input) {
  const std::string digits = fmt::format("{:04}", input);
  return {.text = digits + "=", .answer = {digits.rbegin(), digits.rend()}};
}

std::vector<int> shuffled(std::vector<int> inputs, std::uint64_t seed) {
  std::ranges::shuffle(inputs, std::mt19937_64(seed));
  return inputs;
}

}  // namespace

ReverseDigits::ReverseDigits(const Config& config) : config_(config), training_(kInputs) {
  std::iota(training_.begin(), training_.end(), 0);
  training_ = shuffled(training_, seed_for(config.seed, Purpose::split));
  held_out_.assign(training_.end() - kHeldOut, training_.end());
  training_.resize(kInputs - kHeldOut);
}

std::vector<Prompt> ReverseDigits::prompts(long step) const {
  const long count = config_.sampling.batch_size / config_.sampling.rollouts_per_example;
  std::vector<Prompt> prompts;
  std::vector<int> order;
  for (long position = 0; position < count; ++position) {
    const auto [epoch, index] = std::div(step * count + position, std::ssize(training_));
    if (position == 0 || index == 0) {
      order = shuffled(training_, seed_for(config_.seed, Purpose::epoch, epoch));
    }
    Prompt& prompt = prompts.emplace_back(prompt_for(order[index]));
    prompt.step = step;
    prompt.position = position;
    prompt.seed = seed_for(config_.seed, Purpose::prompt, step, position);
  }
  return prompts;
}

std::vector<Prompt> ReverseDigits::held_out() const {
  std::vector<Prompt> prompts;
  std::ranges::transform(held_out_, std::back_inserter(prompts), prompt_for);
  return prompts;
}

std::vector<Prompt> ReverseDigits::warm_up_examples(long step) const {
  std::mt19937_64 random(seed_for(config_.seed, Purpose::warm_up, step));
  std::bernoulli_distribution echoes(config_.warm_up.echo_share);
  std::vector<Prompt> examples(config_.warm_up.batch_size);
  for (Prompt& example : examples) {
    example = prompt_for(training_[random() % training_.size()]);
    if (echoes(random)) std::ranges::reverse(example.answer);
  }
  return examples;
}

}  // namespace rlrun::rl

// PPO with a critic on CartPole. Kill any actor, and it prints the same returns.
//
//     cartpole [SEED]
#include <rlrun/rl/adamw.hpp>
#include <rlrun/rl/advantages.hpp>
#include <rlrun/rl/losses.hpp>
#include <rlrun/rlrun.hpp>

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include <iostream>

#include "cartpole.hpp"

namespace rl = rlrun::rl;
using namespace std::chrono_literals;

constexpr std::int64_t kHidden = 32;
constexpr double kGamma = 0.99;

// Two networks of one hidden layer. A row of the weights is a hidden unit of one of them: four
// weights in, a bias, and a weight out.
at::Tensor run_network(const at::Tensor& weights, const at::Tensor& states) {
  return (states.matmul(weights.slice(1, 0, 4).t()) + weights.select(1, 4))
      .tanh()
      .matmul(weights.select(1, 5));
}
at::Tensor odds_of_right(const at::Tensor& weights, const at::Tensor& states) {
  return run_network(weights[0], states);
}
at::Tensor value_of(const at::Tensor& weights, const at::Tensor& states) {
  return run_network(weights[1], states);
}

// One element a step, but four in `states`.
struct Steps {
  std::vector<float> states{}, pushes{}, advantages{}, returns{};
  double episodes = 0;
};

void append(std::vector<float>& to, const auto& more) {
  to.insert(to.end(), more.begin(), more.end());
}

struct Player {
  // Whole episodes, until it has 500 steps.
  static Steps play(const at::Tensor& weights, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    Steps steps;
    for (; steps.pushes.size() < 500; ++steps.episodes) {
      CartPole pole(random);
      const auto seen = [&] { return at::tensor(at::ArrayRef<float>(pole.state())).view({1, 4}); };
      std::vector<float> values;
      while (!pole.is_over()) {
        append(steps.states, pole.state());
        values.push_back(value_of(weights, seen()).item<float>());
        const auto chance = odds_of_right(weights, seen()).sigmoid().item<double>();
        const bool right = std::bernoulli_distribution(chance)(random);
        steps.pushes.push_back(right ? 1 : -1);
        pole.push(right);
      }
      // Scaled, so that values stay near 1. An episode that was only cut short has more to come.
      const std::vector<float> rewards(values.size(), 1 - kGamma);
      const float rest = pole.has_fallen() ? 0 : value_of(weights, seen()).item<float>();
      const rl::Estimates estimates = rl::gae(rewards, values, kGamma, 0.95, rest);
      append(steps.advantages, estimates.advantages);
      append(steps.returns, estimates.returns);
    }
    return steps;
  }
};
RLRUN_ACTOR(Player, play);

class Learner {
 public:
  explicit Learner(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<float> start(2 * kHidden * 6);
    std::ranges::generate(start, [&] { return std::normal_distribution<float>()(random); });
    const at::Tensor weights = at::tensor(start).view({2, kHidden, 6});
    weights.select(2, 5).zero_();
    adam_ = rl::AdamW::starting_at(weights);
  }

  [[nodiscard]] at::Tensor weights() const { return adam_.weights; }

  void learn(const Steps& steps) {
    const at::Tensor states = at::tensor(steps.states).view({-1, 4});
    const auto logprobs = [&](const at::Tensor& weights) {
      return (odds_of_right(weights, states) * at::tensor(steps.pushes)).sigmoid().log();
    };
    const at::Tensor old = logprobs(adam_.weights);
    const at::Tensor old_values = value_of(adam_.weights, states);
    const at::Tensor returns = at::tensor(steps.returns);
    at::Tensor advantages = at::tensor(steps.advantages);
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8);

    for (int epoch = 0; epoch < 20; ++epoch) {
      const at::Tensor weights = adam_.weights.detach().requires_grad_();
      (rl::policy_loss(logprobs(weights), old, advantages, 0.2, 0.2) +
       rl::value_loss(value_of(weights, states), old_values, returns, 0.2))
          .mean()
          .backward();
      adam_.descend(weights.grad(), rl::norm_of(weights.grad()), {.lr = 0.01});
    }
  }

  // With these two and `.snapshot`, each call takes effect exactly once.
  [[nodiscard]] rl::AdamW save() const { return adam_; }
  void restore(rl::AdamW saved) { adam_ = std::move(saved); }

 private:
  rl::AdamW adam_;
};
RLRUN_ACTOR(Learner, weights, learn);

// The parts do not depend on who plays them.
Steps collect(const rlrun::Group<Player>& players, const rlrun::Ref<at::Tensor>& weights,
              std::mt19937_64& seeds, std::size_t parts) {
  std::vector<rlrun::Ref<Steps>> playing(parts);
  for (auto& part : playing) part = players.call_any<&Player::play>(weights, seeds());
  Steps all;
  for (const Steps& part : rlrun::get(playing)) {
    for (const auto field : {&Steps::states, &Steps::pushes, &Steps::advantages, &Steps::returns}) {
      append(all.*field, part.*field);
    }
    all.episodes += part.episodes;
  }
  return all;
}

double mean_return(const Steps& steps) {
  return static_cast<double>(steps.pushes.size()) / steps.episodes;
}

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    const std::string word = argc > 1 ? argv[1] : "0";
    std::seed_seq seed(word.begin(), word.end());
    std::mt19937_64 seeds(seed);
    const auto keeper = rlrun::supervise({.max_restarts = 20, .within = 1h});
    const auto learner = rlrun::spawn<Learner>(
        {.name = "learner", .supervisor = keeper, .retry = true, .snapshot = true}, seeds());
    const auto players =
        rlrun::spawn_group<Player>(2, {.name = "player", .supervisor = keeper, .retry = true});

    for (int update = 0; update < 100; ++update) {
      const auto weights = learner.call<&Learner::weights>();
      const Steps steps = collect(players, weights, seeds, 8);
      std::cout << "update " << update << ": mean return " << mean_return(steps) << std::endl;
      if (mean_return(steps) >= 490) {
        const Steps trial = collect(players, weights, seeds, 100);
        std::cout << "over " << trial.episodes << " new episodes: " << mean_return(trial)
                  << std::endl;
        if (mean_return(trial) >= 475) return;
      }
      learner.call<&Learner::learn>(steps).get();
    }
    throw rlrun::Error("the mean return has not reached 475");
  });
}

// An environment with a tool: the policy may ask a calculator before it answers.
//
//     calculator examples/smollm/calculator.toml
#include <rlrun/rl.hpp>

#include <optional>
#include <random>
#include <sstream>

namespace rl = rlrun::rl;

// Nothing unless the text is such as "calc 12 * 34".
std::optional<long> calculate(const std::string& text) {
  std::istringstream words(text);
  std::string tool;
  int left = 0;
  int right = 0;
  char sign = 0;
  if (!(words >> tool >> left >> sign >> right) || tool != "calc" || sign != '*')
    return std::nullopt;
  return long{left} * right;
}

struct WithCalculator {
  static void play(const rl::Prompt& prompt, rl::Dialogue& dialogue) {
    dialogue.observe(prompt);
    for (int calls = 0; calls < 2; ++calls) {
      const std::optional<long> result = calculate(dialogue.generate());
      if (!result) return;
      dialogue.observe(std::to_string(*result), "tool");
    }
  }
};
using Player = rl::Rollout<WithCalculator>;
RLRUN_ACTOR(Player, generate);

using Judge = rl::Scorer<rl::ExactMatch>;
RLRUN_ACTOR(Judge, score);

// Products that the model cannot work out by itself, each after an example of the tool's use.
rl::Dataset products() {
  rl::Dataset data;
  std::mt19937 random(0);
  while (data.training.size() < 1000) {
    const unsigned long left = 100 + random() % 900;
    const unsigned long right = 10 + random() % 90;
    const std::string question =
        "What is " + std::to_string(left) + " times " + std::to_string(right) + "?";
    data.training.push_back({.text = question,
                             .answer = std::to_string(left * right),
                             .messages = {{"user", "What is 212 times 31?"},
                                          {"assistant", "calc 212 * 31"},
                                          {"tool", "6572"},
                                          {"assistant", "6572"},
                                          {"user", question}}});
  }
  return data;
}

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::Run run(session, argc, argv, products());
    const auto trainers = run.hire<rl::Trainer>("trainer");
    const auto players = run.hire<Player>("rollout");
    const auto judges = run.hire<Judge>("reward");

    run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
      const rl::Weights weights = run.publish(learners);
      const auto recipe = [&](const rl::Prompt& prompt) {
        const auto samples = players.call_any<&Player::generate>(prompt, weights);
        return rl::Work{samples, judges.call_any<&Judge::score>(samples)};
      };
      const rl::Batch batch = run.sample(run.step(), recipe).collect();
      run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
    });
  });
}

// The built-in task: given "1234=", say "4321".
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

namespace rlrun::rl {

class ReverseDigits {
 public:
  explicit ReverseDigits(const Config& config);

  /// Each input that is not held out comes once an epoch.
  [[nodiscard]] std::vector<Prompt> prompts(long step) const;
  /// 1,000 of the 10,000 inputs, which neither the warm-up nor GRPO sees.
  [[nodiscard]] std::vector<Prompt> held_out() const;
  /// Most of their answers only echo the input, so that the base model has the skill but seldom
  /// uses it, like a pretrained one.
  [[nodiscard]] std::vector<Prompt> warm_up_examples(long step) const;

 private:
  Config config_;
  std::vector<int> training_;
  std::vector<int> held_out_;
};

}  // namespace rlrun::rl

// Prompts with their answers, as supervised training takes them.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"
#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

class Examples {
 public:
  /// `config` must outlive it.
  explicit Examples(const Config& config) : config_(config), tokenizer_(config) {}

  /// Each of the assistant's turns becomes one of the policy's. What passes `seq_len` is cut off.
  /// `figures` gets the shares of the rows that lose a part of those turns, under names that begin
  /// with `prefix`.
  Batch batch_of(const std::vector<Prompt>& prompts, Metrics& figures, const std::string& prefix);

  /// Throws if none of the rows that the run will take has a token to train on.
  void require_something_to_learn(const PromptTable& prompts) const;

 private:
  [[nodiscard]] Tokenizer::Example example_of(const Prompt& prompt) const;

  const Config& config_;
  Tokenizer tokenizer_;
  std::set<std::string> reported_;  ///< What the template has left out so far.
};

}  // namespace rlrun::rl

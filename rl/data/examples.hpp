// `Examples` tokenizes prompts and their answers into batches for supervised fine-tuning.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"
#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

class Examples {
 public:
  /// `config` must outlive this object.
  explicit Examples(const Config& config) : config_(config), tokenizer_(config) {}

  /// Returns the rows as a batch, with the assistant's turns marked as policy turns. Tokens beyond
  /// `seq_len` are cut off. `figures` gets the fractions of rows whose assistant turns are
  /// truncated or partly left out by the chat template, under names that begin with `prefix`.
  Batch batch_of(const std::vector<Prompt>& prompts, Metrics& figures, const std::string& prefix);

  /// Throws if none of the rows that the run will take has a token to train on.
  void require_something_to_learn(const PromptTable& prompts) const;

 private:
  [[nodiscard]] Tokenizer::Example example_of(const Prompt& prompt) const;

  const Config& config_;
  Tokenizer tokenizer_;
  /// What the chat template omits, such as "tool calls", if the user has already been told.
  std::set<std::string> reported_;
};

}  // namespace rlrun::rl

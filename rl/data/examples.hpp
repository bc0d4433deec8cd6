// `Examples` tokenizes prompts and their answers into batches for supervised fine-tuning.
#pragma once

#include <rlrun/rl/data.hpp>

#include <set>

#include "rl/data/prompt_table.hpp"
#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

class Examples {
 public:
  /// `max_length` is the maximum number of tokens in an example.
  Examples(std::unique_ptr<const Tokenizer> tokenizer, std::string system_prompt,
           std::int64_t max_length)
      : tokenizer_(std::move(tokenizer)),
        system_prompt_(std::move(system_prompt)),
        max_length_(max_length) {}

  static Examples of(const Config& config, const ModelInfo& model) {
    return {make_tokenizer(model, config.model, config.sampling.stop_tokens),
            config.task.system_prompt, model.max_length(config.seq_len)};
  }

  /// Tokenizes `prompts` into an SFT batch in which only the assistant's turns are trained on.
  /// Tokens beyond `seq_len` are cut off. It adds two metrics to `figures`, with `prefix` before
  /// their names. `truncated_share` is the fraction of examples whose assistant turns are cut off.
  /// `left_out_share` is the fraction in which the chat template omits part of an assistant turn.
  Batch batch_of(const std::vector<Prompt>& prompts, Metrics& figures, const std::string& prefix);

  /// Checks that the dataset has something to train on. It shuffles the prompts with `seed`, and
  /// throws if none of the first `count` examples has a token that contributes to the loss.
  void require_something_to_learn(const PromptTable& prompts, std::int64_t seed,
                                  std::int64_t count) const;

 private:
  [[nodiscard]] Tokenizer::Example example_of(const Prompt& prompt) const;

  std::unique_ptr<const Tokenizer> tokenizer_;
  std::string system_prompt_;
  std::int64_t max_length_;
  /// The kinds of content, such as "tool calls", that the chat template omits and that the user has
  /// already been warned about.
  std::set<std::string> reported_;
};

}  // namespace rlrun::rl

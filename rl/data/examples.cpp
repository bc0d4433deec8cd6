#include "rl/data/examples.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/log.hpp"
#include "rl/common/messages.hpp"
#include "rl/data/prompt_loader.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kQuotedPromptBytes = 60;

void cut_to(Episode& episode, std::size_t room) {
  for (Turn& turn : episode.turns) {
    if (turn.tokens.size() > room) {
      turn.tokens.resize(room);
      episode.truncated |= turn.from_policy;
    }
    room -= turn.tokens.size();
    if (turn.from_policy) turn.logprobs.resize(turn.tokens.size());
  }
}

}  // namespace

Tokenizer::Example Examples::example_of(const Prompt& prompt) const try {
  std::vector<Message> messages = prompt.as_messages();
  messages.insert(messages.end(), prompt.completion.begin(), prompt.completion.end());
  if (prompt.completion.empty()) messages.push_back({"assistant", prompt.answer});
  add_system_prompt(messages, system_prompt_);
  Tokenizer::Example example = tokenizer_->example(messages, prompt.template_arguments);
  cut_to(example.episode, max_length_);
  return example;
} catch (const Error& error) {
  throw Error(fmt::format("in the row whose prompt begins with '{}': {}",
                          prompt.text.substr(0, kQuotedPromptBytes), error.what()));
}

Batch Examples::batch_of(const std::vector<Prompt>& prompts, Metrics& figures,
                         const std::string& prefix) {
  Batch batch;
  double truncated = 0;
  double incomplete = 0;
  for (const Prompt& prompt : prompts) {
    auto [episode, left_out] = example_of(prompt);
    truncated += episode.truncated ? 1 : 0;
    incomplete += left_out.empty() ? 0 : 1;
    if (!left_out.empty() && reported_.insert(left_out).second) {
      report(
          fmt::format("the model's chat template leaves out the {} of some rows, and that is "
                      "therefore not learnt; left_out_share in metrics.jsonl counts them",
                      left_out));
    }
    batch.groups.push_back(
        {.samples = {{.index = prompt.index}, {std::move(episode)}}, .advantages = {1}});
  }
  const auto rows = static_cast<double>(prompts.size());
  if (prefix.empty()) figures["truncated"] = truncated;
  figures[prefix + "truncated_share"] = truncated / rows;
  figures[prefix + "left_out_share"] = incomplete / rows;
  return batch;
}

void Examples::require_something_to_learn(const PromptTable& prompts, std::int64_t seed,
                                          std::int64_t count) const {
  PromptLoader loader(prompts, seed);
  const long rows = std::min(std::ssize(prompts), count);
  bool is_cut = false;
  for (long row = 0; row < rows; ++row) {
    const Episode episode = example_of(loader.take(0, 0)).episode;
    if (episode.policy_tokens() > 0) return;
    is_cut |= episode.truncated;
  }
  throw Error(is_cut
                  ? fmt::format("there is nothing to learn from: in all {} rows, the prompt alone "
                                "fills the {} tokens of seq_len",
                                rows, max_length_)
                  : fmt::format("there is nothing to learn from: none of the {} rows has a turn of "
                                "the assistant's that counts, and that the chat template writes",
                                rows));
}

}  // namespace rlrun::rl

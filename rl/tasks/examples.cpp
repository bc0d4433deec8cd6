#include "rl/tasks/examples.hpp"

#include <utility>

#include "rl/model/messages.hpp"

namespace rlrun::rl {
namespace {

void cut_to(Episode& episode, std::size_t room) {
  for (Turn& turn : episode.turns) {
    if (turn.tokens.size() > room) {
      turn.tokens.resize(room);
      episode.truncated = true;
    }
    room -= turn.tokens.size();
    if (turn.from_policy) turn.logprobs.resize(turn.tokens.size());
  }
}

}  // namespace

Experience as_example(const Prompt& prompt, const Config& config, const Tokenizer& tokenizer) {
  std::vector<Message> messages = prompt.as_messages();
  messages.push_back({"assistant", prompt.answer});
  add_system_prompt(messages, config.task.system_prompt);
  Episode episode;
  std::vector<Turn>& turns = episode.turns;
  std::vector<Message> said;
  for (const Message& message : messages) {
    // A greeting that nothing precedes is a part of the prompt.
    if (message.role != "assistant" || (turns.empty() && said.empty())) {
      said.push_back(message);
      continue;
    }
    turns.push_back({.tokens = turns.empty() ? tokenizer.opening(said)
                                             : tokenizer.reply(said, turns.back().tokens.back())});
    turns.push_back({.from_policy = true, .tokens = tokenizer.answer(message.content)});
    said.clear();
  }
  cut_to(episode, config.max_length());
  return {.samples = {{.index = prompt.index}, {std::move(episode)}}, .advantages = {1}};
}

}  // namespace rlrun::rl

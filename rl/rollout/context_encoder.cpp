#include "rl/rollout/context_encoder.hpp"

#include "rl/common/messages.hpp"

namespace rlrun::rl {

Tokens ContextEncoder::context_of(Episode& episode) {
  Tokens context;
  std::vector<Message> fresh;
  std::string arguments;
  const std::span branch = std::span(episode.turns).subspan(start_of_last_branch(episode));
  for (const Turn& turn : branch) {
    if (!turn.template_arguments.empty()) arguments = turn.template_arguments;
    context.insert(context.end(), turn.tokens.begin(), turn.tokens.end());
    if (turn.from_policy) fresh.clear();
    fresh.insert(fresh.end(), turn.messages.begin(), turn.messages.end());
  }
  if (fresh.empty()) return context;
  if (context.empty() && add_system_prompt(fresh, system_prompt_)) {
    auto& first = branch.front().messages;
    first.insert(first.begin(), fresh.front());
  }
  const Tokens& tokens = episode.turns.back().tokens =
      encode_once(fresh, context.empty() ? -1 : context.back(), arguments);
  context.insert(context.end(), tokens.begin(), tokens.end());
  return context;
}

const Tokens& ContextEncoder::encode_once(const std::vector<Message>& messages,
                                          std::int32_t last_token, const std::string& arguments) {
  std::vector<std::string> key{std::to_string(last_token), arguments};
  for (const auto& [role, content, fields] : messages)
    key.insert(key.end(), {role, content, fields});
  if (const auto entry = known_.find(key); entry != known_.end()) return entry->second;
  return known_[key] = last_token < 0
                           ? tokenizer_.opening(messages, /*awaits_reply=*/true, arguments)
                           : tokenizer_.reply(messages, last_token, arguments);
}

}  // namespace rlrun::rl

// Conversions between prompts, episodes, chat messages and JSON.
#pragma once

#include <rlrun/rl/data.hpp>

#include <algorithm>
#include <functional>
#include <span>

#include "rl/common/branches.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {

inline json::array json_of(const std::vector<Message>& messages) {
  json::array list;
  for (const Message& message : messages) {
    json::object whole{{"role", message.role}, {"content", message.content}};
    if (!message.fields.empty()) {
      const json::value fields = json::parse(message.fields);
      for (const auto& [name, value] : fields.as_object()) whole[name] = value;
    }
    list.push_back(std::move(whole));
  }
  return list;
}

/// Returns a prompt as python/rlrun/_environments/sources.py reads it. The columns stay JSON text,
/// so that Python gets their numbers exactly as the dataset spells them.
inline json::object json_of(const Prompt& prompt, const std::string& system_prompt) {
  return {{"text", prompt.text},
          {"answer", prompt.answer},
          {"messages", json_of(prompt.messages)},
          {"system_prompt", system_prompt},
          {"template_arguments", prompt.template_arguments},
          {"columns", prompt.columns},
          {"step", prompt.step}};
}

/// Converts a prompt into the opening entry of an episode's conversation.
inline Turn turn_of(const Prompt& prompt) {
  return {.text = prompt.text,
          .messages = prompt.as_messages(),
          .template_arguments = prompt.template_arguments};
}

/// Prepends a system message, unless `prompt` is empty or `messages` already begins with one.
/// Returns whether it did.
inline bool add_system_prompt(std::vector<Message>& messages, const std::string& prompt) {
  if (prompt.empty() || messages.front().role == "system") return false;
  messages.insert(messages.begin(), {"system", prompt});
  return true;
}

/// Returns the text of the last message that the model generated in the episode. Messages from the
/// environment may come after that one.
inline std::string last_said(const Episode& episode) {
  const auto turn =
      std::find_if(episode.turns.rbegin(), episode.turns.rend(), std::mem_fn(&Turn::from_policy));
  return turn == episode.turns.rend() ? "" : turn->text;
}

/// Returns the conversation as it stood at the episode's end, which is that of its last branch.
inline std::vector<Message> messages_in(const Episode& episode) {
  std::vector<Message> all;
  for (const Turn& turn : std::span(episode.turns).subspan(start_of_last_branch(episode))) {
    all.insert(all.end(), turn.messages.begin(), turn.messages.end());
    if (turn.messages.empty()) all.push_back({turn.from_policy ? "assistant" : "user", turn.text});
  }
  return all;
}

}  // namespace rlrun::rl

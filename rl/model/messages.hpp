// Conversations as lists of messages, and as JSON.
#pragma once

#include <rlrun/rl/data.hpp>

#include <boost/json.hpp>

namespace rlrun::rl {

namespace json = boost::json;

inline json::array json_of(const std::vector<Message>& messages) {
  json::array list;
  for (const Message& message : messages)
    list.push_back({{"role", message.role}, {"content", message.content}});
  return list;
}

inline std::vector<Message> messages_in(const Episode& episode) {
  std::vector<Message> all;
  for (const Turn& turn : episode.turns) {
    all.insert(all.end(), turn.messages.begin(), turn.messages.end());
    if (turn.messages.empty()) all.push_back({turn.from_policy ? "assistant" : "user", turn.text});
  }
  return all;
}

}  // namespace rlrun::rl

#include "rl/data/held_out.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <unordered_set>

namespace rlrun::rl {
namespace {

/// Returns hashes of the prompt's messages. The last hash covers the whole prompt. If
/// `with_beginnings` is set, the result also has one hash for each assistant message, which covers
/// the messages before it.
std::vector<std::size_t> prompts_in(const Prompt& prompt, bool with_beginnings) {
  std::vector<std::size_t> keys;
  std::size_t key = 0;
  const auto add = [&](std::string_view text) {
    constexpr const char* kSpace = " \t\r\n";
    text = text.substr(0, text.find_last_not_of(kSpace) + 1);
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    boost::hash_combine(key, std::hash<std::string_view>()(text));
  };
  if (prompt.messages.empty()) add(prompt.text);
  for (const Message& message : prompt.messages) {
    if (message.role == "assistant" && with_beginnings) keys.push_back(key);
    if (message.role != "system") add(message.content);
  }
  keys.push_back(key);
  return keys;
}

std::size_t key_of_prompt(const Prompt& prompt) { return prompts_in(prompt, false).back(); }

}  // namespace

std::vector<Prompt> Overlap::hold_out(PromptTable& training, std::size_t count) const {
  std::vector<Prompt> held_out;
  std::unordered_set<std::size_t> taken;
  std::size_t end = training.size();
  while (held_out.size() < count && end > 0) {
    Prompt prompt = training[--end];
    if (taken.insert(key_of_prompt(prompt)).second) held_out.push_back(std::move(prompt));
  }
  std::ranges::reverse(held_out);

  std::vector<std::size_t> kept;
  const auto is_taken = [&](std::size_t key) { return taken.contains(key); };
  for (std::size_t row = 0; row < end; ++row) {
    if (std::ranges::none_of(prompts_in(training[row], imitates), is_taken)) kept.push_back(row);
  }
  training = training.select(std::move(kept));
  return held_out;
}

std::size_t Overlap::count(const std::vector<Prompt>& held_out, const PromptTable& training) const {
  std::unordered_multiset<std::size_t> unseen;
  for (const Prompt& prompt : held_out) unseen.insert(key_of_prompt(prompt));
  for (std::size_t row = 0; row < training.size() && !unseen.empty(); ++row) {
    for (const std::size_t key : prompts_in(training[row], imitates)) unseen.erase(key);
  }
  return held_out.size() - unseen.size();
}

}  // namespace rlrun::rl

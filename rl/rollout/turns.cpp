#include "rl/rollout/turns.hpp"

#include <fmt/format.h>

#include <random>

#include "rl/common/messages.hpp"

namespace rlrun::rl {
namespace {

/// Tokenizes the messages that the RL environment adds to an episode. The results are cached, since
/// episodes sampled from the same prompt mostly have the same messages.
class Encoder {
 public:
  Encoder(const std::string& system_prompt, const Tokenizer& tokenizer)
      : system_prompt_(system_prompt), tokenizer_(tokenizer) {}

  /// Returns all tokens of the episode's last branch. The chat template renders consecutive
  /// messages from the RL environment together, so their tokens are all stored with the last of
  /// those messages.
  Tokens context_of(Episode& episode) {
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

 private:
  const Tokens& encode_once(const std::vector<Message>& messages, std::int32_t last_token,
                            const std::string& arguments) {
    std::vector<std::string> key{std::to_string(last_token), arguments};
    for (const auto& [role, content, fields] : messages)
      key.insert(key.end(), {role, content, fields});
    const auto [entry, is_new] = known_.try_emplace(std::move(key));
    if (is_new) {
      entry->second = last_token < 0
                          ? tokenizer_.opening(messages, /*awaits_reply=*/true, arguments)
                          : tokenizer_.reply(messages, last_token, arguments);
    }
    return entry->second;
  }

  const std::string& system_prompt_;
  const Tokenizer& tokenizer_;
  std::map<std::vector<std::string>, Tokens> known_;
};

/// Truncates a model reply after its first EOS or stop token, since an external inference server
/// may generate past such a token. Returns false if the reply contains none.
bool cut_after_end_token(Turn& turn, const Tokens& ends) {
  const auto end = std::ranges::find_first_of(turn.tokens, ends);
  if (end == turn.tokens.end()) return false;
  turn.tokens.erase(end + 1, turn.tokens.end());
  turn.logprobs.resize(turn.tokens.size());
  return true;
}

}  // namespace

NextTurns::NextTurns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
                     const Tokenizer& tokenizer, std::uint64_t seed)
    : settings_(settings), tokenizer_(tokenizer) {
  Encoder encoder(settings.system_prompt, tokenizer);
  std::mt19937_64 seeds(seed);
  for (Episode* episode : episodes) {
    Tokens context = encoder.context_of(*episode);
    if (context.empty()) throw Error("the prompt has no token");
    std::int64_t room = std::min(settings.max_tokens, settings.max_length - std::ssize(context));
    if (const auto asked = episode->turns.back().max_reply_tokens; asked > 0)
      room = std::min(room, asked);
    if (room > 0) {
      requests_.push_back(
          {std::move(context), room, seeds(), settings.temperature, settings.truncation});
      asking_.push_back(episode);
    } else {
      episode->turns.push_back({.from_policy = true});
      episode->truncated = true;
    }
  }
}

void NextTurns::append(std::vector<Turn> turns) {
  std::vector<Tokens> said;
  for (std::size_t index = 0; index < asking_.size(); ++index) {
    if (!cut_after_end_token(turns.at(index), settings_.end_tokens))
      asking_[index]->truncated = true;
    said.push_back(turns[index].tokens);
  }
  for (std::size_t index = 0; std::string & text : tokenizer_.texts_of(said)) {
    turns[index].from_policy = true;
    turns[index].text = std::move(text);
    asking_[index]->turns.push_back(std::move(turns[index]));
    ++index;
  }
}

void add_turns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
               const Tokenizer& tokenizer, std::uint64_t seed, const Complete& complete) {
  NextTurns next(episodes, settings, tokenizer, seed);
  if (!next.requests().empty()) next.append(complete(next.requests()));
}

std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const TurnSettings& settings,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete) {
  std::vector<Episode> episodes(prompts.size());
  std::vector<Episode*> all;
  for (const Prompt& prompt : prompts) {
    all.push_back(&episodes[all.size()]);
    all.back()->turns = {turn_of(prompt)};
  }
  add_turns(all, settings, tokenizer, seed, complete);
  return episodes;
}

}  // namespace rlrun::rl

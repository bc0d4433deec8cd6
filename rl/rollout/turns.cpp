#include "rl/rollout/turns.hpp"

#include <fmt/format.h>

#include <random>

#include "rl/common/messages.hpp"

namespace rlrun::rl {
namespace {

/// Truncates a model reply after its first EOS or stop token, since an external inference server
/// may generate past such a token. Returns false if the reply contains none.
bool cut_after_end_token(Turn& turn, const Tokens& ends) {
  const auto end = std::ranges::find_first_of(turn.tokens, ends);
  if (end == turn.tokens.end()) return false;
  turn.tokens.erase(end + 1, turn.tokens.end());
  turn.logprobs.resize(turn.tokens.size());
  std::erase_if(turn.version_changes, [&](const VersionChange& change) {
    return change.first_token >= std::ssize(turn.tokens);
  });
  return true;
}

}  // namespace

NextTurns::NextTurns(const std::vector<Episode*>& episodes, const TurnSettings& settings,
                     ContextEncoder& encoder, std::uint64_t seed)
    : settings_(settings), tokenizer_(encoder.tokenizer()) {
  std::mt19937_64 seeds(seed);
  for (Episode* episode : episodes) {
    Tokens context = encoder.context_of(*episode);
    if (context.empty()) throw Error("the prompt has no token");
    std::int64_t room = std::min(settings.max_tokens, settings.max_length - std::ssize(context));
    if (const auto asked = episode->turns.back().max_reply_tokens; asked > 0)
      room = std::min(room, asked);
    if (room > 0) {
      requests_.push_back({std::move(context), room, seeds(), settings.temperature,
                           settings.truncation, settings.priority});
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
  ContextEncoder encoder(settings.system_prompt, tokenizer);
  NextTurns next(episodes, settings, encoder, seed);
  if (!next.requests().empty()) next.append(complete(next.requests()));
}

std::vector<Episode*> open_episodes(const std::vector<Prompt>& prompts,
                                    std::vector<Episode>& episodes) {
  episodes.resize(prompts.size());
  std::vector<Episode*> all;
  for (const Prompt& prompt : prompts) {
    all.push_back(&episodes[all.size()]);
    all.back()->turns = {turn_of(prompt)};
  }
  return all;
}

std::vector<Episode> answer_each(const std::vector<Prompt>& prompts, const TurnSettings& settings,
                                 const Tokenizer& tokenizer, std::uint64_t seed,
                                 const Complete& complete) {
  std::vector<Episode> episodes;
  add_turns(open_episodes(prompts, episodes), settings, tokenizer, seed, complete);
  return episodes;
}

}  // namespace rlrun::rl

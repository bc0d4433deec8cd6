#include "rl/rewards/python_rewards.hpp"

#include <cmath>

#include "rl/common/messages.hpp"

namespace rlrun::rl {

json::object json_of(const SourceConfig& source) {
  const TaskConfig& task = source.task;
  return {{"id", source.sampling.env},
          {"name", task.name},
          {"dataset", task.dataset_name},
          {"options", task.options},
          {"environment", task.environment},
          {"rewards", json::value_from(task.rewards)},
          {"weights", json::value_from(task.reward_weights)},
          {"max_turns", task.max_turns},
          {"retries", task.retries}};
}

json::array json_of(const std::vector<Episode>& episodes) {
  json::array list;
  for (const Episode& episode : episodes) {
    json::array tokens;
    for (const Turn& turn : episode.turns) {
      if (turn.from_policy) tokens.insert(tokens.end(), turn.tokens.begin(), turn.tokens.end());
    }
    list.push_back(json::object{{"completion", last_said(episode)},
                                {"messages", json_of(messages_in(episode))},
                                {"truncated", episode.truncated},
                                {"tokens", std::move(tokens)}});
  }
  return list;
}

json::value PythonRewards::call(const PythonProcess::Call& call) {
  std::list<PythonProcess> own;
  {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.emplace_back();
    own.splice(own.end(), idle_, idle_.begin());
  }
  const auto give_back = [&] {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), own);
  };
  try {
    json::value answer = own.front().call(call);
    give_back();
    return answer;
  } catch (const Error&) {
    give_back();
    throw;
  }
}

Scores PythonRewards::assess(const SourceConfig& source, const Samples& samples) {
  const json::value answer = call({"environments.rewards.assess",
                                   {{"source", json_of(source)},
                                    {"prompt", json_of(samples.prompt, source.task.system_prompt)},
                                    {"episodes", json_of(samples.episodes)}},
                                   limit_});
  Scores scores{.figures = json::value_to<std::vector<Metrics>>(answer.at("figures"))};
  for (const json::value& reward : answer.at("rewards").as_array())
    scores.rewards.push_back(reward.is_null() ? NAN : reward.to_number<double>());
  return scores;
}

}  // namespace rlrun::rl

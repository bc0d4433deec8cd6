// What passes between the roles of a pipeline.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rlrun::rl {

struct Message {
  std::string role{};  ///< As the model's chat template knows it, such as "user" or "tool".
  std::string content{};
  std::string fields{};  ///< Any others, such as `tool_calls`, as a JSON object.
};

struct Prompt {
  std::string text{};
  std::string answer{};

  // `Run` fills these in.
  long index = 0;  ///< In the order of the data, counted on through the epochs.
  long step = 0;
  long position = 0;
  /// From the run's seed, the step and the position; not from who runs it (R4).
  std::uint64_t seed = 0;
  /// If the data gives the prompt so. `text` is then the last one's content.
  std::vector<Message> messages{};
  /// For SFT, the rest of the chat, if that is more than a plain turn with the `answer`.
  std::vector<Message> completion{};
  /// These two are JSON objects, or empty.
  std::string template_arguments{};  ///< For the chat template, such as `tools`.
  std::string columns{};             ///< The rest of the row.

  [[nodiscard]] std::vector<Message> as_messages() const {
    return messages.empty() ? std::vector<Message>{{"user", text}} : messages;
  }
};

struct Dataset {
  std::vector<Prompt> training{};
  std::vector<Prompt> held_out{};  ///< Without any, nothing is evaluated.
};

struct Turn {
  bool from_policy = false;  ///< Only such turns are trained on.
  long version = 0;          ///< Of the weights that made it (R1).
  std::string text{};
  std::vector<std::int32_t> tokens{};
  std::vector<float> logprobs{};
  std::vector<Message> messages{};  ///< Of the world's turn. `text` is the last one's content.
  std::string
      template_arguments{};  ///< Those of its prompt. They hold for the rest of the episode.
};

struct Episode {
  std::vector<Turn> turns{};
  bool truncated = false;  ///< A turn ran into the limit on tokens.

  [[nodiscard]] std::size_t policy_tokens() const {
    std::size_t count = 0;
    for (const Turn& turn : turns) count += turn.from_policy ? turn.tokens.size() : 0;
    return count;
  }
};

/// One prompt's group.
struct Samples {
  Prompt prompt{};
  std::vector<Episode> episodes{};
};

/// For each episode, of each token that the policy made.
using Logprobs = std::vector<std::vector<float>>;

struct Experience {
  Samples samples{};
  std::vector<double> rewards{};
  std::vector<double> advantages{};  ///< PPO makes its own from the rewards.
  Logprobs reference{};              ///< May be empty if there is no KL penalty.
};

struct Batch {
  long step = 0;
  std::vector<Experience> groups{};  ///< In the order of their prompts.
};

using Metrics = std::map<std::string, double>;

}  // namespace rlrun::rl

// The data that passes between the roles of a pipeline.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rlrun::rl {

/// One message of a chat.
struct Message {
  std::string role{};  ///< A role that the chat template knows, such as "user" or "tool".
  std::string content{};
  std::string fields{};  ///< Any other fields, such as `tool_calls`, as a JSON object.
};

/// One row of a dataset: the input of an episode, and its reference answer.
struct Prompt {
  std::string text{};
  std::string answer{};

  // `Run` fills in `index`, `step`, `position` and `seed`.
  /// The prompt's index in the sequence of training prompts. It keeps increasing across epochs.
  long index = 0;
  long step = 0;
  long position = 0;  ///< The prompt's index within its training step.
  /// A seed derived from the run's seed, the step and the position, and not from the actor that
  /// gets the prompt (guarantee R4).
  std::uint64_t seed = 0;
  /// The prompt as a chat, if the dataset has it in that form. `text` is then the content of the
  /// last message.
  std::vector<Message> messages{};
  /// For supervised fine-tuning (SFT), the messages that follow the prompt. If it is empty, the
  /// completion is one assistant message whose content is `answer`.
  std::vector<Message> completion{};
  /// The chat template's arguments, such as `tools`, as a JSON object, or empty.
  std::string template_arguments{};
  /// The other columns of this prompt's dataset row, as a JSON object. The string may be empty.
  std::string columns{};

  [[nodiscard]] std::vector<Message> as_messages() const {
    return messages.empty() ? std::vector<Message>{{"user", text}} : messages;
  }
};

/// The prompts for training and for evaluation.
struct Dataset {
  std::vector<Prompt> training{};
  std::vector<Prompt> held_out{};  ///< The evaluation set. If it is empty, nothing is evaluated.
};

/// One turn of an episode, from either the policy or the environment.
struct Turn {
  /// Whether the policy generated this turn. Only such turns are trained on.
  bool from_policy = false;
  long version = 0;  ///< The version of the weights that generated this turn (guarantee R1).
  std::string text{};
  std::vector<std::int32_t> tokens{};
  std::vector<float> logprobs{};
  /// The chat messages of this turn, if it comes from the environment. `text` is then the content
  /// of the last message.
  std::vector<Message> messages{};
  /// The prompt's chat-template arguments, which apply to the rest of the episode.
  std::string template_arguments{};
};

/// One rollout: the turns of the environment and of the policy, in order.
struct Episode {
  std::vector<Turn> turns{};
  bool truncated = false;  ///< Whether a turn hit the token limit.

  [[nodiscard]] std::size_t policy_tokens() const {
    std::size_t count = 0;
    for (const Turn& turn : turns) count += turn.from_policy ? turn.tokens.size() : 0;
    return count;
  }
};

/// A group: one prompt and the episodes that were sampled for it.
struct Samples {
  Prompt prompt{};
  std::vector<Episode> episodes{};
};

/// For each episode, the log-probability of each token that the policy generated.
using Logprobs = std::vector<std::vector<float>>;

/// A scored group, with one reward and one advantage for each episode.
struct Experience {
  Samples samples{};
  std::vector<double> rewards{};
  /// Each episode's advantage. PPO ignores these, and computes its own from the rewards.
  std::vector<double> advantages{};
  /// The reference model's log-probabilities. They may be empty if there is no KL penalty.
  Logprobs reference{};
};

/// The training data of one step.
struct Batch {
  long step = 0;
  std::vector<Experience> groups{};  ///< The groups, in the order of their prompts.
};

using Metrics = std::map<std::string, double>;

}  // namespace rlrun::rl

// The data types that the actors of an RL pipeline exchange: prompts, episodes and batches.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

using Metrics = std::map<std::string, double>;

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
  /// The prompt's random seed. It depends only on the run's seed, the training step and the
  /// prompt's index in that step, so it is the same whichever actor gets the prompt (guarantee R4).
  std::uint64_t seed = 0;
  /// The prompt as a chat, if the dataset has it in that form. `text` is then the content of the
  /// last message.
  std::vector<Message> messages{};
  /// The target messages for supervised fine-tuning (SFT). If there are none, the target is a
  /// single assistant message that contains the reference answer.
  std::vector<Message> completion{};
  /// The chat template's arguments, such as `tools`, as a JSON object, or empty.
  std::string template_arguments{};
  /// The other columns of this prompt's dataset row, as a JSON object. The string may be empty.
  std::string columns{};
  /// The environment or evaluation set that this prompt is from, for `Config::source`.
  std::size_t source = 0;

  [[nodiscard]] std::vector<Message> as_messages() const {
    return messages.empty() ? std::vector<Message>{{"user", text}} : messages;
  }
};

/// The prompts for training and for evaluation.
struct Dataset {
  std::vector<Prompt> training{};
  std::vector<Prompt> held_out{};  ///< The evaluation set. If it is empty, nothing is evaluated.
};

/// The place in a turn from which newer weights have generated it.
struct VersionChange {
  std::int64_t first_token = 0;
  long version = 0;
};

/// One conversation turn of an episode, produced by either the policy or the environment.
struct Turn {
  /// Whether the policy, not the environment, produced this conversation turn. Only the policy's
  /// turns are trained on.
  bool from_policy = false;
  /// The version of the policy weights that generated this turn's first token (guarantee R1).
  long version = 0;
  std::string text{};
  std::vector<std::int32_t> tokens{};
  std::vector<float> logprobs{};
  /// The chat messages of this turn, if it comes from the environment. `text` is then the content
  /// of the last message.
  std::vector<Message> messages{};
  /// The prompt's chat-template arguments, which apply to the rest of the episode.
  std::string template_arguments{};
  /// Whether this turn of the environment's replaces all earlier ones in what the policy reads, as
  /// when an agent's harness rewrites its history. The earlier turns are still trained on.
  bool starts_over = false;
  /// If above 0, a lower limit than the run's on the tokens of the policy's reply to this turn.
  std::int64_t max_reply_tokens = 0;
  /// Where the engine took newer weights within this turn, in the order of the tokens.
  std::vector<VersionChange> version_changes{};
  double slot_seconds = 0;  ///< For how long this turn had one of an engine's sequence slots.

  /// Returns the version of the weights that generated the token at `index`.
  [[nodiscard]] long version_at(std::int64_t index) const {
    long found = version;
    for (const VersionChange& change : version_changes) {
      if (change.first_token <= index) found = change.version;
    }
    return found;
  }
};

/// One rollout: a conversation between the environment and the policy, as a list of turns.
struct Episode {
  std::vector<Turn> turns{};
  bool truncated = false;  ///< Whether generation was cut off by the token limit in this episode.
  std::optional<double> reward{};  ///< The reward that a Python environment has given.
  /// What its environment and its rewards have measured. A step reports the mean of each.
  Metrics figures{};

  [[nodiscard]] std::size_t policy_tokens() const {
    std::size_t count = 0;
    for (const Turn& turn : turns) count += turn.from_policy ? turn.tokens.size() : 0;
    return count;
  }
};

/// A rollout group: one prompt and the episodes that were sampled for it.
struct Samples {
  Prompt prompt{};
  std::vector<Episode> episodes{};
};

/// The rewards of a group's episodes, with what else the reward functions have measured.
struct Scores {
  std::vector<double> rewards{};
  std::vector<Metrics> figures{};  ///< One entry for each episode, or none.
};

/// For each episode, the log-probability of each token that the policy generated.
using Logprobs = std::vector<std::vector<float>>;

/// One prompt's episodes after scoring, with a reward and an advantage for each episode.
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
  /// The scored rollout groups, one per prompt, in prompt order.
  std::vector<Experience> groups{};
};

}  // namespace rlrun::rl

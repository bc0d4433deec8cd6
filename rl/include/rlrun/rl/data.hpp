// What passes between the roles of a pipeline.
#pragma once

#include <rlrun/buffer.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rlrun::rl {

/// An argument of each call that needs it, so no engine ever serves without current weights (R2).
struct Weights {
  long version = 0;  ///< The steps that they have been trained for.
  long lineage = 0;  ///< Grows at each rollback, after which a version names other weights.
  std::vector<Ref<Buffer>> buckets{};
};

struct Prompt {
  long step = 0;
  long position = 0;
  std::uint64_t seed =
      0;  ///< From the run's seed, the step and the position; not from who runs it.
  std::string text{};
  std::string answer{};
};

struct Turn {
  bool from_policy = false;  ///< Only such turns are trained on.
  long version = 0;          ///< Of the weights that made it (R1).
  std::string text{};
  std::vector<std::int32_t> tokens{};
  std::vector<float> logprobs{};
};

struct Episode {
  std::vector<Turn> turns{};
  bool truncated = false;  ///< It ran into the limit on tokens.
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
  std::vector<double> advantages{};
  Logprobs reference{};
};

/// An episode's advantage is its reward less the group's mean, over the group's deviation.
Experience grpo(Samples samples, std::vector<double> rewards, Logprobs reference);

struct Batch {
  long step = 0;
  std::vector<Experience> groups{};  ///< In the order of their prompts.
};

using Metrics = std::map<std::string, double>;

}  // namespace rlrun::rl

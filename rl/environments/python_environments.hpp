// Episodes that a Python function or a taskset of `verifiers` plays.
//
// Each rollout actor has a supervised Python actor, python/rlrun/_environments/host.py, in which
// the user's code runs. The rollout actor keeps the tokens, and Python sees only text, so what is
// trained on is exactly what was sampled (guarantee R9).
#pragma once

#include <rlrun/python.hpp>
#include <rlrun/rl/rollout.hpp>

namespace rlrun::rl {

struct EnvironmentHost;

/// Spawns the Python actors of a run, if it has such an environment. The driver calls this.
void start_environments(const Config& config, const std::string& name_prefix, const Where& where);

/// A rollout actor's client of its Python actor.
class PythonEnvironments {
 public:
  PythonEnvironments(const Config& config, const std::string& name_prefix);

  [[nodiscard]] bool plays(const Prompt& prompt) const {
    return sources_.at(prompt.source).is_played_in_python();
  }
  /// Plays one episode, and plays it anew if it fails, up to `retries` times.
  Async<> play(const Prompt& prompt, AsyncDialogue& dialogue) const;

 private:
  /// Returns why the episode has failed, or an empty string.
  Async<std::string> attempt(const Prompt& prompt, AsyncDialogue& dialogue) const;

  std::vector<SourceConfig> sources_;
  Actor<EnvironmentHost> host_;
};

}  // namespace rlrun::rl

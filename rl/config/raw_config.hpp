// Reads the config files and overrides that a command line names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// The command that a config is for. Each command has its own keys.
enum class Kind { train, sft, generate };

std::string name_of(Kind kind);

/// Returns whether a run samples episodes, as SFT does only for its evaluation sets.
inline bool samples_episodes(Kind kind, const Settings& settings) {
  return kind != Kind::sft || !settings.keys_at("eval.env").empty();
}

/// The merged settings of a command line, before they are validated and read into a `Config`.
struct RawConfig {
  /// `arguments` are `[@] CONFIG.toml... [--set KEY=VALUE]...`. `wanted` is the command that the
  /// config is for. If `wanted` is empty, the config's key `command` names the command. If that key
  /// is missing too, the command is inferred from the TOML tables that are present.
  RawConfig(const std::vector<std::string>& arguments, std::optional<Kind> wanted);

  [[nodiscard]] bool generates() const { return samples_episodes(kind, settings); }

  Settings settings;  ///< The settings, with prime-rl's keys renamed to rlrun's.
  Kind kind = Kind::train;
  std::vector<std::string> notes;  ///< Messages about the config, which the caller prints once.
};

}  // namespace rlrun::rl

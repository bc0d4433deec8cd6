// The settings that a command line gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// What a config is for. Each has keys of its own.
enum class Kind { train, sft, generate };

std::string name_of(Kind kind);

struct RawConfig {
  /// `arguments` are `[@] CONFIG.toml... [--set KEY=VALUE]...`. Without `wanted`, the kind is that
  /// of the key `command`, or else follows from the tables that there are.
  RawConfig(const std::vector<std::string>& arguments, std::optional<Kind> wanted);

  Settings settings;  ///< In rlrun's spelling.
  Kind kind = Kind::train;
  std::vector<std::string> notes;  ///< To be shown once.
};

}  // namespace rlrun::rl

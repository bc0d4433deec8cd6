// Commands that run as a cluster's driver program, such as `rlrun train`.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace rlrun::cli {

struct DriverCommand {
  const char* name;
  const char* summary;
};
inline constexpr std::array kDriverCommands{
    DriverCommand{"train", "Train a model by reinforcement learning"},
    DriverCommand{"sft", "Fine-tune a model on examples"},
    DriverCommand{"generate", "Answer a file of prompts"},
    DriverCommand{"tune", "Search for the best settings"},
    DriverCommand{"submit", "Give one of these four to Slurm"},
    DriverCommand{"eval", "Evaluate a model or a checkpoint"},
    DriverCommand{"group", "Run a SkyPilot job group"}};

bool is_driver(const std::string& command);

/// Execs the executable that implements the command in `arguments[0]`, such as `train`. These
/// commands have separate executables so that `rlrun` does not link the RL layer, and so that no
/// worker loads the node daemon's libraries.
[[noreturn]] void become_driver(std::vector<std::string> arguments);

}  // namespace rlrun::cli

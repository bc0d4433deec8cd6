// The commands of `rlrun-train` other than training. Each takes the arguments after the command's
// name.
#pragma once

#include <rlrun/session.hpp>

#include <string>
#include <vector>

namespace rlrun::rl {

/// Checks a config, writes a batch script for it, and submits that with sbatch.
void submit(const std::vector<std::string>& arguments);

/// Generates completions for each prompt of a dataset. Returns false if it was asked to stop before
/// it finished.
bool generate_rows(const Session& session, const std::vector<std::string>& arguments);

/// Evaluates a model on a config's evaluation sets. Returns false if it was asked to stop first.
bool evaluate_model(const Session& session, std::vector<std::string> arguments);

/// Runs the hyperparameter search that the config's `[search]` table defines, and ranks its trials.
void tune(const Session& session, const std::vector<std::string>& arguments);

}  // namespace rlrun::rl

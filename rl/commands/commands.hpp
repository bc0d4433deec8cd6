// What `rlrun-train` does beside training. Each takes the words after the command's name.
#pragma once

#include <rlrun/session.hpp>

#include <string>
#include <vector>

namespace rlrun::rl {

/// Checks a config, writes a batch script for it, and gives that to sbatch.
void submit(const std::vector<std::string>& arguments);

/// Answers each prompt of a file. False if it was asked to stop first.
bool generate_rows(const Session& session, const std::vector<std::string>& arguments);

/// Runs the trials of `[search]`, and ranks them.
void tune(const Session& session, const std::vector<std::string>& arguments);

}  // namespace rlrun::rl

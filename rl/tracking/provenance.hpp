// A run's configs/ folder: what it takes to do the run again.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::rl {

/// The settings, the versions, the working folder's commit and the cluster's hosts.
void write_provenance(const std::filesystem::path& run, const std::string& settings);

/// In rl/torch.
std::string libtorch_version();

}  // namespace rlrun::rl

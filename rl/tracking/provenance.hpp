// Writes a run's configs/ folder, which records the information needed to reproduce the run.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::rl {

/// Writes the settings, the software versions, the working folder's git commit and the cluster's
/// host names.
void write_provenance(const std::filesystem::path& run, const std::string& settings,
                      const std::string& libtorch_version);

}  // namespace rlrun::rl

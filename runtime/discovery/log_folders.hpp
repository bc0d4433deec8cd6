// Where clusters' logs are: RLRUN_HOME/logs/NAME.output/.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::discovery {

std::filesystem::path log_folder_of(const std::string& cluster);

/// Returns the names of the clusters that have a log, the most recently written last.
std::vector<std::string> logged_clusters();

/// Removes the logs of ended clusters that were last written over 30 days ago. It checks at most
/// once a day.
void remove_old_logs();

}  // namespace rlrun::discovery

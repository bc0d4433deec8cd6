// Where clusters' logs are: RLRUN_HOME/logs/NAME.output/.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::discovery {

std::filesystem::path log_folder_of(const std::string& cluster);

/// The names of the clusters that have a log, in the order in which they last wrote to it.
std::vector<std::string> logged_clusters();

/// Removes the logs of clusters that ended a month ago. It looks only once a day.
void remove_old_logs();

}  // namespace rlrun::discovery

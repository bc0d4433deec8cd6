#include "runtime/discovery/log_folders.hpp"

#include <algorithm>
#include <map>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::discovery {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLogSuffix = ".output";
constexpr std::chrono::days kLogsKept{30};

std::multimap<fs::file_time_type, std::string> by_last_write() {
  std::multimap<fs::file_time_type, std::string> clusters;
  std::error_code gone;
  for (const fs::path& folder : fs::directory_iterator(home_folder() / "logs", gone)) {
    if (folder.extension() != kLogSuffix) continue;
    fs::file_time_type last = fs::last_write_time(folder, gone);
    for (const fs::path& file : fs::directory_iterator(folder, gone)) {
      last = std::max(last, fs::last_write_time(file, gone));
    }
    clusters.emplace(last, folder.stem());
  }
  return clusters;
}

}  // namespace

fs::path log_folder_of(const std::string& cluster) {
  return home_folder() / "logs" / (cluster + kLogSuffix);
}

std::vector<std::string> logged_clusters() {
  std::vector<std::string> names;
  for (const auto& [time, name] : by_last_write()) names.push_back(name);
  return names;
}

void remove_old_logs() {
  const fs::path stamp = home_folder() / "logs/.tidied";
  const auto now = fs::file_time_type::clock::now();
  std::error_code ignored;
  if (!fs::exists(stamp.parent_path(), ignored) ||
      fs::last_write_time(stamp, ignored) > now - std::chrono::days(1)) {
    return;
  }
  try {
    replace_file(stamp, "");
  } catch (const Error&) {
    // The time of this cleanup could not be recorded. Skip the cleanup: logs cannot be removed from
    // a folder that is not writable.
    return;
  }
  for (const auto& [time, name] : by_last_write()) {
    if (time < now - kLogsKept && !fs::exists(record_path(name), ignored)) {
      fs::remove_all(log_folder_of(name), ignored);
    }
  }
}

}  // namespace rlrun::discovery

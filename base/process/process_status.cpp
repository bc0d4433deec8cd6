#include "base/process/process_status.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text.hpp"

namespace rlrun {
namespace {

std::filesystem::path folder_of_process(pid_t pid) { return "/proc/" + std::to_string(pid); }

std::vector<pid_t> ids_in(const std::filesystem::path& folder) {
  std::vector<pid_t> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    if (const auto id = parse_number<pid_t>(entry->path().filename().string())) ids.push_back(*id);
  }
  return ids;
}

}  // namespace

std::optional<ProcessStatus> status_of_process(pid_t pid) {
  std::string line;
  if (!std::getline(std::ifstream(folder_of_process(pid) / "stat"), line, '\0')) return {};
  std::istringstream after_name(line.substr(line.rfind(')') + 1));
  ProcessStatus status;
  if (!(after_name >> status.state >> status.parent)) return std::nullopt;
  return status;
}

std::string title_of_process(pid_t pid) {
  std::string title;
  std::getline(std::ifstream(folder_of_process(pid) / "cmdline"), title, '\0');
  return title;
}

std::vector<pid_t> list_tree(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : ids_in("/proc")) {
    if (const auto status = status_of_process(pid)) children.emplace(status->parent, pid);
  }
  std::vector<pid_t> tree{root};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    while (const auto child = children.extract(tree[next])) tree.push_back(child.mapped());
  }
  return tree;
}

std::vector<pid_t> list_threads(pid_t pid) { return ids_in(folder_of_process(pid) / "task"); }

}  // namespace rlrun

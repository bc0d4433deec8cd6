#include "launchers/remote/remote_head.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/remote/json.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::remote {
namespace {

constexpr int kRemoteFormat = 1;

std::filesystem::path remotes_folder() { return home_folder() / "remotes"; }
std::filesystem::path path_of(const std::string& name) {
  return remotes_folder() / (name + ".json");
}

}  // namespace

std::string RemoteHead::command(std::vector<std::string> words) const {
  words.insert(words.begin(), {"exec", "sh", folder + "/enter"});
  return shell_line(words);
}

std::string copy_of(const std::filesystem::path& folder) {
  return fmt::format(".local/state/rlrun/heads/{}-copy", folder.filename().string());
}

void write_remote(const RemoteHead& remote) {
  json::object root{{"format", kRemoteFormat},
                    {"head", to_json(remote.head)},
                    {"folder", remote.folder},
                    {"local_folder", remote.local_folder.string()}};
  if (remote.second) root["second"] = to_json(*remote.second);
  make_folders(remotes_folder());
  if (!create_private_file(path_of(remote.name), json::serialize(root) + "\n")) {
    throw Error(fmt::format("another launch has just taken the name {}", remote.name));
  }
}

void remove_remote(const std::string& name) { std::filesystem::remove(path_of(name)); }

std::optional<RemoteHead> read_remote(const std::string& name) {
  std::error_code absent;
  if (!discovery::is_cluster_name(name) || !exists(path_of(name), absent)) return std::nullopt;
  try {
    const json::value root = read_json(path_of(name));
    if (root.at("format").to_number<int>() > kRemoteFormat) throw Error("a later rlrun wrote it");
    RemoteHead remote{name, connection_in(root.at("head")), text_at(root, "folder"),
                      text_at(root, "local_folder")};
    if (root.as_object().contains("second")) remote.second = connection_in(root.at("second"));
    return remote;
  } catch (const std::exception& problem) {
    throw Error(fmt::format("cannot read {}: {}", path_of(name).string(), problem.what()));
  }
}

std::vector<std::string> remote_names() {
  std::vector<std::string> names;
  for (const auto& file : files_matching(remotes_folder(), "*.json")) names.push_back(file.stem());
  return names;
}

std::optional<RemoteHead> find_remote(std::optional<std::string> wanted) {
  if (!wanted) wanted = variable("RLRUN_CLUSTER");
  if (wanted) return read_remote(*wanted);
  std::vector<std::string> names = remote_names();
  if (names.empty()) return std::nullopt;
  for (const auto& record : discovery::running_clusters()) names.push_back(record.name);
  if (names.size() == 1) return read_remote(names.front());
  throw Error(fmt::format("there are several clusters; choose one with --cluster: {}",
                          fmt::join(names, ", ")));
}

}  // namespace rlrun::remote

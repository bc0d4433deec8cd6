#include "launchers/cloud/cloud_state.hpp"

#include <rlrun/errors.hpp>

#include <boost/json.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::cloud {
namespace {

constexpr int kCloudStateFormat = 1;

std::filesystem::path clouds_folder() { return home_folder() / "clouds"; }
std::filesystem::path cloud_state_path(const std::string& name) {
  return clouds_folder() / (name + ".json");
}

}  // namespace

std::filesystem::path host_keys_file(const std::string& name) {
  return clouds_folder() / (name + ".keys");
}

void write_cloud_state(const Cloud& cloud, ClusterId cluster) {
  make_folders(clouds_folder());
  const boost::json::object root{{"format", kCloudStateFormat},
                                 {"id", fmt::format("{:016x}", raw(cluster))},
                                 {"path", cloud.source.path.string()},
                                 {"text", cloud.source.text},
                                 {"aws_profile", cloud.source.aws_profile}};
  create_private_file(cloud_state_path(cloud.name), boost::json::serialize(root) + "\n");
  sync_folder(clouds_folder());
}

std::optional<CloudState> read_cloud_state(const std::string& name) {
  const std::filesystem::path path = cloud_state_path(name);
  std::error_code absent;
  if (!discovery::is_cluster_name(name) || !std::filesystem::exists(path, absent))
    return std::nullopt;
  try {
    const boost::json::value root = boost::json::parse(read_file(path));
    if (root.at("format").to_number<int>() > kCloudStateFormat)
      throw Error("a later rlrun wrote it");
    const auto text = [&](const char* key) { return std::string(root.at(key).as_string()); };
    return CloudState{{text("path"), text("text"), text("aws_profile")},
                      ClusterId{std::stoull(text("id"), nullptr, 16)}};
  } catch (const std::exception& problem) {
    if (!std::filesystem::exists(path, absent)) return std::nullopt;
    throw Error(fmt::format("cannot read {}: {}. `rlrun down --cloud FILE` does without it",
                            path.string(), problem.what()));
  }
}

void remove_cloud_state(const std::string& name) {
  std::filesystem::remove(host_keys_file(name));
  std::filesystem::remove(cloud_state_path(name));
}

std::vector<std::string> clusters_with_state() {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(clouds_folder(), absent)) {
    if (file.path().extension() == ".json") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace rlrun::cloud

#include "rl/model/model_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>
#include <mutex>
#include <set>
#include <tuple>

#include "base/hash.hpp"
#include "base/os/fd.hpp"
#include "rl/model/config_file.hpp"

namespace rlrun::rl {

void write_companions(const std::filesystem::path& folder, const ModelInfo& model, bool bf16) {
  make_folders(folder);
  for (const auto& [name, content] : model.files) {
    if (name != "config.json") replace_file(folder / name, content);
  }
  json::object config = json::parse(model.files.at("config.json")).as_object();
  for (const std::string& key : model.dtype_keys) config[key] = bf16 ? "bfloat16" : "float32";
  replace_file(folder / "config.json", json::serialize(config) + "\n");
}

void complete_model_folder(const std::filesystem::path& folder, const ModelInfo& model,
                           const std::vector<WrittenWeights>& parts) {
  write_companions(folder, model, parts.at(0).bf16);
  std::map<std::string, std::string> files;
  for (const WrittenWeights& part : parts) files.insert(part.files.begin(), part.files.end());
  const json::object index{{"metadata", json::object()}, {"weight_map", json::value_from(files)}};
  replace_file(folder / kIndexFile, json::serialize(index) + "\n");
}

std::optional<WeightMap> read_weight_map(const std::filesystem::path& folder) {
  if (exists(folder / kModelFile)) return std::nullopt;
  if (!exists(folder / kIndexFile)) {
    throw Error(fmt::format("{} has neither {} nor {}; rlrun reads only safetensors",
                            folder.string(), kModelFile, kIndexFile));
  }
  const ConfigFile index{folder / kIndexFile, read_json_object(folder / kIndexFile)};
  WeightMap map = index.get<WeightMap>("weight_map");
  std::set<std::string> checked;
  for (const auto& [tensor, file] : map) {
    if (!checked.insert(file).second) continue;
    if (file.find('/') != std::string::npos || !file.ends_with(".safetensors") ||
        !is_regular_file(folder / file)) {
      index.refuse(fmt::format("it lists '{}', which is no safetensors file in its folder", file));
    }
  }
  return map;
}

std::vector<std::string> weight_files_in(const std::filesystem::path& folder) {
  const std::optional<WeightMap> map = read_weight_map(folder);
  if (!map) return {kModelFile};
  std::set<std::string> files;
  for (const auto& [tensor, file] : *map) files.insert(file);
  std::vector<std::string> names(files.begin(), files.end());
  names.emplace_back(kIndexFile);
  return names;
}

void link_weights(const std::filesystem::path& source, const std::filesystem::path& target) {
  const std::vector<std::string> names = weight_files_in(source);
  remove_files(target, {kIndexFile, kModelFile, kShardFiles});
  make_folders(target);
  for (const std::string& name : names) {
    // The hub's cache has symbolic links to blobs, which never change. Any other file may be
    // overwritten in place, and a link to it would then lose the run's base model.
    const std::filesystem::path file = canonical(source / name);
    const bool is_blob = is_symlink(source / name) && file.parent_path().filename() == "blobs";
    remove(target / name);
    std::error_code refused;
    if (is_blob) create_hard_link(file, target / name, refused);
    if (!is_blob || refused) copy_file(file, target / name);
  }
}

std::string sha256_of_weight_file(const std::filesystem::path& file) {
  // A write in the same tick of the file system's clock as the last would leave the time as it is.
  constexpr std::time_t kSettledSeconds = 2;
  struct stat status{};
  check(::stat(file.c_str(), &status), "cannot read " + file.string());
  if (std::time(nullptr) - status.st_mtim.tv_sec <= kSettledSeconds) return sha256_of_file(file);

  using Identity = std::tuple<dev_t, ino_t, off_t, std::time_t, long>;
  static std::mutex mutex;
  static std::map<Identity, std::string> sums;
  const std::lock_guard lock(mutex);
  std::string& sum = sums[Identity(status.st_dev, status.st_ino, status.st_size,
                                   status.st_mtim.tv_sec, status.st_mtim.tv_nsec)];
  if (sum.empty()) sum = sha256_of_file(file);
  return sum;
}

FileSum sum_of_weights(const std::filesystem::path& folder) {
  FileSum all;
  for (const std::string& name : weight_files_in(folder)) {
    all.bytes += file_size(folder / name);
    all.sha256 += sha256_of_weight_file(folder / name);
  }
  return {all.bytes, hex_sha256(all.sha256)};
}

}  // namespace rlrun::rl

#include "rl/checkpoint/checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "rl/checkpoint/retention.hpp"
#include "rl/model/llama_files.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStepPrefix = "step_";

/// The files of raw tensor data that a checkpoint has besides model.safetensors: the critic's
/// weights and AdamW's two moments.
constexpr std::array<std::pair<const char*, Buckets TrainerState::*>, 3> kPlainArrays{
    {{"critic.bin", &TrainerState::critic},
     {"adam_mean.bin", &TrainerState::mean},
     {"adam_square.bin", &TrainerState::square}}};

/// Returns a checkpoint's file names in the order in which to delete them. AdamW's files come last:
/// `is_own` uses them to recognize a folder that rlrun wrote, even a partly deleted one.
std::vector<std::string> files_of_checkpoint(const ModelInfo& model) {
  if (model.is_hosted()) return {kManifestFile};
  std::vector<std::string> names = files_of_llama(model);
  names.insert(names.begin(), kManifestFile);
  for (const auto& [name, member] : kPlainArrays) names.emplace_back(name);
  return names;
}

void check_size(const fs::path& path, const FileSum& listed) {
  if (!fs::exists(path)) throw Damaged(path.string() + " is missing");
  if (fs::file_size(path) != listed.bytes) {
    throw Damaged(
        fmt::format("{} has {} bytes, not {}", path.string(), fs::file_size(path), listed.bytes));
  }
}

TrainerState verified_shards(const fs::path& folder, const Manifest& manifest,
                             const FileSummer& summer) {
  std::vector<fs::path> paths;
  for (const auto& [name, sum] : manifest.files) check_size(paths.emplace_back(folder / name), sum);
  auto listed = manifest.files.begin();
  for (const FileSum& sum : summer ? summer(paths) : std::vector<FileSum>()) {
    const auto& [name, expected] = *listed++;
    if (sum != expected) throw Damaged((folder / name).string() + " does not match its checksum");
  }
  return {.updates = manifest.updates, .shards = paths.empty() ? "" : folder / kShardsFolder};
}

}  // namespace

bool Checkpoints::is_own(const fs::path& path) const {
  if (std::error_code unreadable; is_directory(path / kShardsFolder, unreadable)) return true;
  if (!files_matching(path, "adam_@(mean|square).bin*").empty()) return true;
  // rlrun 0.1 wrote the model before the optimizer state, so its unfinished checkpoints may lack
  // the AdamW files that identify a folder as rlrun's. Recognize such a checkpoint by its
  // config.json, which equals the base model's.
  const fs::path own = path / "config.json";
  const fs::path base = folder_.parent_path() / "base/config.json";
  return exists(own) && exists(base) && read_file(own) == read_file(base);
}

fs::path Checkpoints::path_of(long step) const {
  return folder_ / fmt::format("{}{}", kStepPrefix, step);
}

std::vector<long> Checkpoints::steps() const {
  std::vector<long> steps;
  if (!fs::exists(folder_)) return steps;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    const std::string name = path.filename();
    const auto step = parse_number<long>(name.substr(std::min(name.size(), kStepPrefix.size())));
    if (step && path == path_of(*step) && is_own(path)) steps.push_back(*step);
  }
  std::ranges::sort(steps, std::greater{});
  return steps;
}

Checkpoint Checkpoints::read(long step, const FileSummer& summer) const {
  const Manifest manifest = read_manifest(path_of(step) / kManifestFile);
  if (manifest.step != step) {
    throw Damaged(fmt::format("{} holds step {}", path_of(step).string(), manifest.step));
  }
  if (manifest.is_sharded)
    return {manifest, verified_shards(absolute(path_of(step)), manifest, summer)};
  const auto array = [&](const char* name) -> Buckets {
    const auto listed = manifest.files.find(name);
    if (listed == manifest.files.end()) return {};
    const fs::path path = path_of(step) / name;
    check_size(path, listed->second);
    ArrayFile file = read_array(path);
    if (file.sum != listed->second) throw Damaged(path.string() + " does not match its checksum");
    return std::move(file.array);
  };
  TrainerState state{manifest.updates, array(kModelFile)};
  for (const auto& [name, member] : kPlainArrays) state.*member = array(name);
  return {manifest, std::move(state)};
}

std::optional<Checkpoint> Checkpoints::newest(const std::function<void(const Manifest&)>& vet,
                                              const FileSummer& summer) const {
  std::vector<std::pair<long, std::string>> damaged;
  for (const long step : steps()) {
    if (!fs::exists(path_of(step) / kManifestFile)) continue;
    try {
      Checkpoint found = read(step, summer);
      vet(found.manifest);
      for (const auto& [later, damage] : damaged) set_aside(later, damage);
      return found;
    } catch (const Damaged& damage) {
      damaged.emplace_back(step, damage.what());
    }
  }
  if (damaged.empty()) return std::nullopt;
  throw Error(fmt::format(
      "no checkpoint in {} is whole; of the newest, {}. Put it back from a copy, or start anew "
      "with another output_dir",
      folder_.string(), damaged.front().second));
}

void Checkpoints::set_aside(long step, const std::string& damage) const {
  fs::path aside = path_of(step) += ".damaged";
  while (fs::exists(aside)) aside += "+";
  fs::rename(path_of(step), aside);
  warn_(fmt::format("{}, so an earlier checkpoint is used; this one is now {}", damage,
                    aside.filename().string()));
}

std::optional<Manifest> Checkpoints::newest_manifest() const {
  for (const long step : steps()) {
    try {
      if (const fs::path file = path_of(step) / kManifestFile; fs::exists(file))
        return read_manifest(file);
    } catch (const Damaged& damage) {
      warn_(damage.what());
    }
  }
  return std::nullopt;
}

Manifest Checkpoints::prepare(Manifest manifest, const TrainerState& state,
                              const ModelInfo& model) const {
  const fs::path path = path_of(manifest.step);
  const std::vector<std::string> names = files_of_checkpoint(model);
  if (is_own(path)) remove_checkpoint_files(path, names);
  for (const std::string& name : names) {
    if (!exists(path / name)) continue;
    throw Error(
        fmt::format("{} is in the way of this run's checkpoint. Move it, and run the same "
                    "command again",
                    (path / name).string()));
  }
  make_folders(manifest.is_sharded ? path / kShardsFolder : path);
  if (manifest.is_sharded) return manifest;
  manifest.updates = state.updates;
  manifest.files.clear();
  for (const auto& [name, member] : std::views::reverse(kPlainArrays)) {
    if (!(state.*member).empty())
      manifest.files[name] = write_array(path / name, "", state.*member);
  }
  manifest.files[kModelFile] = write_llama(path, model, state.policy);
  sync_folder(path);
  return manifest;
}

void Checkpoints::commit(const Manifest& manifest, const ModelInfo& model,
                         std::int64_t keep) const {
  if (manifest.is_sharded) sync_folder(path_of(manifest.step) / kShardsFolder);
  replace_file(path_of(manifest.step) / kManifestFile, manifest_text(manifest));
  sync_folder(path_of(manifest.step));
  sync_folder(folder_);
  std::vector<fs::path> folders;
  for (const long step : steps()) {
    if (step <= manifest.step) folders.push_back(path_of(step));
  }
  delete_old_checkpoints(folders, keep, files_of_checkpoint(model));
}

}  // namespace rlrun::rl

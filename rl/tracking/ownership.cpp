#include "rl/tracking/ownership.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "rl/common/json.hpp"
#include "rl/model/model_files.hpp"
#include "rl/tracking/batch_log.hpp"
#include "rl/tracking/folder_lock.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnerFile = "rlrun.json";
constexpr int kOwnerFormat = 1;

/// The content of an output folder's rlrun.json, which records the command that owns the folder.
struct Owner {
  /// The commands that own the folder. There can be several, since release 0.1 let commands share a
  /// folder.
  std::set<std::string> commands{};
  std::string date{};
  bool has_started = false;
  bool was_submitted = false;

  bool operator==(const Owner&) const = default;
};

/// The files that a command writes, as pairs of a subfolder and an extended glob for names in it.
using Patterns = std::vector<std::pair<std::string, std::string>>;

Patterns files_written_by(const Claim& claim) {
  if (claim.is_submission) {
    return {{"", "rl.sh"}, {"configs", "@(@(trainer|orchestrator|inference|search).toml|job.txt)"}};
  }
  Patterns patterns{{"", "@(events.jsonl|usage.json)"},
                    {"configs", "@(run.toml|@(versions|commit|hosts).txt)"},
                    {"logs",
                     "@(@(trainer|rollout|reward|reference|operator|inference|fsdp2|environment)-+("
                     "[0-9])|verifier|"
                     "referee|trial+([0-9])).log?(.[1-3])"}};
  const std::string model = fmt::format("@({}|{}|{}|{})", kModelFile, kIndexFile, kShardFiles,
                                        fmt::join(kCompanions, "|"));
  const Patterns own =
      claim.command == "tune"
          ? Patterns{{"", "@(search.json|inputs.json|best.toml)"}, {"trials", "+([0-9])"}}
      : claim.command == "generate"
          ? Patterns{{"", "@(generations.jsonl|generate.json)"},
                     {"shards", "+([0-9])"},
                     {"base", model},
                     {"weights", "server_+([0-9])"}}
          : Patterns{{"", "@(metrics.jsonl|trackers.json)"},
                     {"batches", kBatchFiles},
                     {"checkpoints", "step_+([0-9])"},
                     {"base", model},
                     {"final", model},
                     {"final/adapter", "adapter_@(config.json|model.safetensors)"},
                     {"previous_final", model},
                     {"weights", "@(step_+([0-9]).|server_)+([0-9])"},
                     {"tensorboard", "events.out.tfevents.*.rlrun"}};
  patterns.insert(patterns.end(), own.begin(), own.end());
  return patterns;
}

/// Returns the first 64 KiB of a file, or "" if there is no such file.
std::string head_of(const fs::path& file) {
  std::error_code absent;
  return is_regular_file(file, absent) ? read_part(file, 0, std::size_t{64} << 10U) : "";
}

std::optional<fs::path> first_clash(const fs::path& folder, const Claim& claim) {
  for (const auto& [subfolder, pattern] : files_written_by(claim)) {
    const auto found = files_matching(folder / subfolder, pattern);
    if (!found.empty()) return found.front();
  }
  // An existing .lock may belong to this run, which creates it before writing rlrun.json. So treat
  // it as a conflicting user file only if its content is not what `FolderLock` writes.
  if (!claim.is_submission && !FolderLock::is_lock(head_of(folder / ".lock")))
    return folder / ".lock";
  return std::nullopt;
}

/// Infers the owner of a folder from its files, since release 0.1 wrote no rlrun.json.
Owner owner_of_0_1(const fs::path& folder) {
  const auto has = [](const fs::path& file, const std::string& text) {
    return head_of(file).find(text) != std::string::npos;
  };
  Owner owner;
  const auto add_command_in = [&](const fs::path& settings) {
    for (const std::string command : {"train", "sft", "generate"}) {
      if (has(settings, fmt::format("command = \"{}\"", command))) owner.commands.insert(command);
    }
  };
  if (has(folder / "search.json", R"("divisor")")) owner.commands.insert("tune");
  std::vector<fs::path> parts = files_matching(folder / "shards", "+([0-9])");
  parts.push_back(folder);
  for (const fs::path& part : parts) {
    if (has(part / "generate.json", R"("the prompts")")) owner.commands.insert("generate");
  }
  for (const fs::path& step : files_matching(folder / "checkpoints", "step_+([0-9])")) {
    if (has(step / "manifest.json", R"("adam_mean.bin")")) {
      owner.commands.insert(has(step / "manifest.json", R"("data.batch_size")") ? "sft" : "train");
    }
  }
  if (owner.commands.empty() && head_of(folder / "configs/versions.txt").starts_with("rlrun ")) {
    add_command_in(folder / "configs/run.toml");
  }
  owner.has_started = !owner.commands.empty();

  const fs::path submitted = folder / "configs/trainer.toml";
  owner.was_submitted = exists(folder / "rl.sh") && has(submitted, "command = \"") &&
                        has(submitted, "output_dir = \"/");
  if (!owner.was_submitted || owner.has_started) return owner;
  add_command_in(submitted);
  if (has(folder / "configs/search.toml", "[search")) owner.commands = {"tune"};
  return owner;
}

/// Returns whether the folder looks like that of a release 0.1 run that was killed while it first
/// loaded its model: .lock and events.jsonl are empty, and there is no metrics.jsonl.
bool is_first_start_of_0_1(const fs::path& folder) {
  const auto is_empty_file = [&](const char* name) {
    std::error_code absent;
    return file_size(folder / name, absent) == 0;
  };
  return is_empty_file(".lock") && is_empty_file("events.jsonl") &&
         !exists(folder / "metrics.jsonl");
}

std::optional<Owner> recorded_owner(const fs::path& folder) {
  const fs::path path = folder / kOwnerFile;
  std::error_code unreachable;
  if (!exists(path, unreachable)) return std::nullopt;
  const json::object file = read_json_object(path);
  try {
    if (file.at("format").as_int64() <= kOwnerFormat) {
      return Owner{json::value_to<std::set<std::string>>(file.at("commands")),
                   json::value_to<std::string>(file.at("date")), file.at("started").as_bool(),
                   file.at("submitted").as_bool()};
    }
  } catch (const std::exception&) {
    throw Error(path.string() + " is not rlrun's, or is damaged; use another output_dir");
  }
  throw Error(path.string() + " was written by a later release of rlrun");
}

std::string today() { return fmt::format("{:%F}", fmt::localtime(std::time(nullptr))); }

/// Returns the ownership record to write to rlrun.json if the command in `claim` may use the output
/// folder. Throws if it may not.
Owner checked_owner(const fs::path& folder, const Claim& claim) {
  // Look for conflicting files before reading the folder's owner from rlrun.json. The shards of
  // `rlrun generate` start together. If we read rlrun.json first and found no owner, another shard
  // could then claim the folder and write files, which we would mistake for the user's.
  const std::optional<fs::path> clash_of_run = first_clash(folder, {claim.command});
  const std::optional<fs::path> clash_of_job =
      claim.is_submission ? first_clash(folder, claim) : std::nullopt;
  const Owner earlier = exists(folder / kOwnerFile) ? Owner{} : owner_of_0_1(folder);
  Owner owner = recorded_owner(folder).value_or(earlier);
  // `rlrun submit` may take over a folder from an earlier submission whose job never started.
  if (owner.commands.empty() || (claim.is_submission && !owner.has_started)) {
    owner.commands = {claim.command};
    owner.has_started = is_first_start_of_0_1(folder);
  }
  if (!owner.commands.contains(claim.command)) {
    throw Error(
        fmt::format("{} is the folder of a run of `rlrun {}`; give this one another output_dir",
                    folder.string(), *owner.commands.begin()));
  }
  const auto& clash = clash_of_run && !owner.has_started ? clash_of_run
                      : owner.was_submitted              ? std::nullopt
                                                         : clash_of_job;
  if (clash) {
    throw Error(fmt::format(
        "{} is not this run's, and would be in its way; move it, or use another output_dir",
        clash->lexically_normal().string()));
  }
  (claim.is_submission ? owner.was_submitted : owner.has_started) = true;
  if (owner.date.empty()) owner.date = claim.date.empty() ? today() : claim.date;
  return owner;
}

}  // namespace

void check_folder(const fs::path& folder, const Claim& claim) { checked_owner(folder, claim); }

void claim_folder(const fs::path& folder, const Claim& claim) {
  const Owner owner = checked_owner(folder, claim);
  if (recorded_owner(folder) == owner) return;
  make_folders(folder);
  const json::object file{{"format", kOwnerFormat},
                          {"commands", json::value_from(owner.commands)},
                          {"date", owner.date},
                          {"started", owner.has_started},
                          {"submitted", owner.was_submitted}};
  replace_file(folder / kOwnerFile, json::serialize(file) + "\n");
}

std::string start_date_of(const fs::path& folder) {
  const std::optional<Owner> owner = recorded_owner(folder);
  return owner ? owner->date : today();
}

}  // namespace rlrun::rl

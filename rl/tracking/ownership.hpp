// Tracks which command owns an output_dir.
//
// Guarantee R8: a folder belongs to one command, which rlrun.json names. A command may claim a
// folder only if the folder has none of the file names that the command writes. So the command can
// later overwrite or delete files with those names, knowing that it wrote them.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::rl {

/// A request by an rlrun command, such as `rlrun train`, to own an output folder.
struct Claim {
  std::string command;  ///< The subcommand: "train", "sft", "generate", "eval" or "tune".
  std::string date{};   ///< The run's `model.date` setting, or empty if it is unset.
  /// Whether the request comes from `rlrun submit`, which reserves the folder before the Slurm job
  /// starts.
  bool is_submission = false;
};

/// Throws if the output folder belongs to a different rlrun command. Also throws if the command in
/// `claim` would overwrite or delete a file there that it did not write.
void check_folder(const std::filesystem::path& folder, const Claim& claim);

/// Records in rlrun.json that the command in `claim` owns the output folder. It first calls
/// `check_folder`, and so throws if the command may not use the folder.
void claim_folder(const std::filesystem::path& folder, const Claim& claim);

/// Returns the run's start date, such as "2026-01-31", which the first `claim_folder` recorded in
/// rlrun.json. Returns today's date if there is no such file.
std::string start_date_of(const std::filesystem::path& folder);

}  // namespace rlrun::rl

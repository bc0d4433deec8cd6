// Tracks which command owns an output_dir.
//
// Guarantee R8: a folder belongs to one command, which rlrun.json names. A command may claim a
// folder only if the folder has none of the file names that the command writes. So the command can
// later overwrite or delete files with those names, knowing that it wrote them.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::rl {

/// A command's request to use a folder.
struct Claim {
  std::string command;         ///< "train", "sft", "generate" or "tune".
  std::string date{};          ///< The run's `model.date`, if it has one.
  bool is_submission = false;  ///< Whether `rlrun submit` makes the claim, ahead of the run.
};

/// Throws if the folder belongs to another command, or if the claiming command would change a file
/// there that it did not write.
void check_folder(const std::filesystem::path& folder, const Claim& claim);

/// Like `check_folder`, but it then records the claim in rlrun.json.
void claim_folder(const std::filesystem::path& folder, const Claim& claim);

/// Returns the run's start date, such as "2026-01-31", which the first `claim_folder` recorded in
/// rlrun.json. Returns today's date if there is no such file.
std::string start_date_of(const std::filesystem::path& folder);

}  // namespace rlrun::rl

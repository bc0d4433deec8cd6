// Whose an output_dir is.
//
// R8: a folder belongs to one command, which rlrun.json names. It is given to one only while
// nothing in it has a name that this command writes, so whatever has such a name later is that
// run's own.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::rl {

struct Claim {
  std::string command;  ///< "train", "sft", "generate" or "tune".
  std::string date{};   ///< The run's `model.date`, if it has one.
  bool is_submission = false;
};

/// Throws if the folder is another command's, or has a file of others that this one would change.
void check_folder(const std::filesystem::path& folder, const Claim& claim);

/// The same, and then records the claim.
void claim_folder(const std::filesystem::path& folder, const Claim& claim);

/// The day on which the folder was first claimed, or else today, such as "2026-01-31".
std::string start_date_of(const std::filesystem::path& folder);

}  // namespace rlrun::rl

// What `--remote-head` copies of the working folder, and what it refuses to copy.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::remote {

/// Returns rsync's options that select the working folder's files. A link that leaves the folder is
/// copied as what it points to.
std::vector<std::string> working_folder_options();

/// Throws if a copy of `folder` would hold the user's keys or would fail, or if its .rlrunignore is
/// too long.
void check_working_folder(const std::filesystem::path& folder);

}  // namespace rlrun::remote

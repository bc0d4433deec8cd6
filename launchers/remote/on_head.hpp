// `rlrun on-head`: what the launching host runs on a remote head's host, through `enter`.
#pragma once

#include <string>
#include <vector>

namespace rlrun::remote {

/// The variable that `enter` sets to the cluster's folder.
inline constexpr const char* kFolderVariable = "RLRUN_HEAD_FOLDER";

/// Does what `words` say, and returns the exit status:
/// - `start` starts the launcher of the folder's plan, which outlives the connection.
/// - `follow OFFSET` prints a mark, and then the launcher's output from there until it has ended.
/// - `signal NUMBER` signals the launcher, if it runs.
/// - `wait` waits for its end, and then prints a mark and its exit status.
/// - `remove` removes the folder, and the second host's copy.
int run_on_head(const std::vector<std::string>& words);

}  // namespace rlrun::remote

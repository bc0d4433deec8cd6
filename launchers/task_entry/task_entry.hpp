// The last step before a job group's task runs: it gives the task its host names and its
// `file_mounts`, both without root.
#pragma once

#include <string>
#include <vector>

namespace rlrun::task_entry {

/// Replaces this process with the command. `arguments` are SOURCE and TARGET for each mount, then
/// "--", and then the command.
[[noreturn]] void enter_task(const std::vector<std::string>& arguments);

}  // namespace rlrun::task_entry

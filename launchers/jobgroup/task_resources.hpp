// Reads the `resources` of a job group's task.
#pragma once

#include <set>

#include "launchers/jobgroup/job_file.hpp"
#include "launchers/jobgroup/yaml.hpp"

namespace rlrun::jobgroup {

/// Parses a time such as 30s or 5m.
Duration duration_in(const Field& field);

/// Sets the task's resources, ports and restarts. Adds the keys that only choose a cloud's machines
/// to `ignored`. Of `any_of` or `ordered`, the first alternative counts.
void read_resources(const Field& resources, Task& task, std::set<std::string>& ignored);

/// Adds the resources that keep tasks with a common port on different nodes.
void claim_ports(std::vector<Task>& tasks);

}  // namespace rlrun::jobgroup

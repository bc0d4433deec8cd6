// A cluster of VMs. This host has the head and runs the program, so they must be able to reach it.
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::cloud {

int run_in_cloud(launchers::Launch launch);

/// What that would do. It asks the cloud nothing.
std::string describe_plan(const launchers::Launch& launch);

}  // namespace rlrun::cloud

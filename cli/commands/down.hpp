// `rlrun down`, which shuts a cluster down.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/clock.hpp"

namespace rlrun::cli {

/// Gives the drivers `grace` to stop, ends the cluster, and deletes its VMs. With a `cloud_file`,
/// it finds the VMs even if this host has no record of them.
void take_down(std::optional<std::string> cluster, const std::filesystem::path& cloud_file,
               bool discards, Duration grace);

}  // namespace rlrun::cli

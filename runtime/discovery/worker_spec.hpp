// Reads the `WorkerSpec`, the startup settings that a daemon gives a new worker. A service's
// program finds that file through RLRUN_WORKER_SPEC, so that `rlrun resolve` works on a node that
// has neither the user's token nor the cluster's record file.
#pragma once

#include <filesystem>

#include "runtime/discovery/head_client.hpp"

namespace rlrun::discovery {

inline constexpr const char* kSpecVariable = "RLRUN_WORKER_SPEC";

wire::Kept<wire::WorkerSpec> read_spec(const std::filesystem::path& path);
Contact contact_in(wire::WorkerSpec::Reader spec);

}  // namespace rlrun::discovery

// Reads the `WorkerSpec`, the file of startup settings that a node's daemon gives a new worker. A
// service's process gets the file's path in RLRUN_WORKER_SPEC. With the file, `rlrun resolve` can
// reach the cluster from a node that has no other copy of the cluster's address or access token.
#pragma once

#include <filesystem>

#include "runtime/discovery/head_client.hpp"

namespace rlrun::discovery {

inline constexpr const char* kSpecVariable = "RLRUN_WORKER_SPEC";

wire::Kept<wire::WorkerSpec> read_spec(const std::filesystem::path& path);
Contact contact_in(wire::WorkerSpec::Reader spec);

}  // namespace rlrun::discovery

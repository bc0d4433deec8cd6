// Reads the `WorkerSpec`, the file of startup settings that a daemon gives a new worker. A
// service's child process gets the file's path in RLRUN_WORKER_SPEC. That lets it run `rlrun
// resolve` on a node that has neither the user's token nor the cluster's record file.
#pragma once

#include <filesystem>

#include "runtime/discovery/head_client.hpp"

namespace rlrun::discovery {

inline constexpr const char* kSpecVariable = "RLRUN_WORKER_SPEC";

wire::Kept<wire::WorkerSpec> read_spec(const std::filesystem::path& path);
Contact contact_in(wire::WorkerSpec::Reader spec);

}  // namespace rlrun::discovery

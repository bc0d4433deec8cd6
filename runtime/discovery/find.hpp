// From what a user says to a running cluster.
#pragma once

#include <optional>
#include <string>

#include "runtime/discovery/head_client.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::discovery {

/// `wanted` is NAME, JOBID or HOST:PORT. Without it: RLRUN_CLUSTER, else the user's only cluster.
/// Throws `Unreachable` if there is none.
Contact find_cluster(std::optional<std::string> wanted);

/// Those that answer. It removes the records of any that it finds to have ended.
std::vector<Record> running_clusters(const std::vector<Record>& candidates = read_records());

Contact contact_of(const Record& record);

/// Writes the record. It takes the name over from a cluster that has ended, and else throws.
void publish(const Record& record);

}  // namespace rlrun::discovery

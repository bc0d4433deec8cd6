// Finding a running cluster by its name, Slurm job id or address.
#pragma once

#include <optional>
#include <string>

#include "runtime/discovery/head_client.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::discovery {

/// Returns the contact of the cluster `wanted`, which is NAME, JOBID or HOST:PORT. The default is
/// RLRUN_CLUSTER, or else the user's only running cluster. Throws `Unreachable` if there is none.
Contact find_cluster(std::optional<std::string> wanted);

/// Probes the candidates and returns those that are running. Removes the records of any that it
/// finds to have ended.
std::vector<Record> running_clusters(const std::vector<Record>& candidates = read_records());

Contact contact_of(const Record& record);

/// Writes the record. If the name is taken, it replaces the record of a cluster that has ended, and
/// otherwise throws.
void publish(const Record& record);

}  // namespace rlrun::discovery

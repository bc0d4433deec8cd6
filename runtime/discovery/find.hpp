// Finding a running cluster by its name, Slurm job id or address.
#pragma once

#include <optional>
#include <string>

#include "runtime/discovery/head_client.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::discovery {

/// Returns the address and credentials of the cluster `wanted`, which is NAME, JOBID or HOST:PORT.
/// The default is RLRUN_CLUSTER, or else the user's only running cluster. Throws `Unreachable` if
/// there is none.
Contact find_cluster(std::optional<std::string> wanted);

/// Probes the given clusters and returns those that are running. Deletes the record file of each
/// cluster that has ended.
std::vector<Record> running_clusters(const std::vector<Record>& candidates = read_records());

Contact contact_of(const Record& record);

/// Writes the record file by which other processes find this cluster. It replaces a record of the
/// same name if that cluster has ended, or is on another host and does not answer at its TCP
/// address. Throws if the name is still in use.
void publish(const Record& record);

}  // namespace rlrun::discovery

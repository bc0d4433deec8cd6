// The file by which a running cluster is found: RLRUN_HOME/clusters/NAME.json.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/wire/convert.hpp"

namespace rlrun::discovery {

/// The content of a cluster's record file: the cluster's identity and the address of its head.
struct Record {
  std::string name;
  ClusterId id{};
  Address head{};
  std::string hostname{};  ///< The head's hostname.
  std::string job{};       ///< The Slurm job id, if there is one.
  /// An id for the launch that started the cluster, such as one attempt of a Slurm job step. All
  /// nodes of that launch have it, and no other launch does.
  std::string launch{};
};

bool is_cluster_name(const std::string& name);
std::filesystem::path record_path(const std::string& name);

/// Writes the cluster's record file. Returns false if a cluster of that name already has one.
bool create_record(const Record& record);
/// Returns the named record, or nothing if there is none. Throws if its file is not a valid record.
std::optional<Record> read_record(const std::string& name);
/// Returns all records, sorted by name. Skips the files that cannot be read.
std::vector<Record> read_records();
/// Removes the record's file, unless another cluster has taken over the name.
void remove_record(const Record& record);

}  // namespace rlrun::discovery

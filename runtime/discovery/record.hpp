// The file by which a running cluster is found: RLRUN_HOME/clusters/NAME.json.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/wire/convert.hpp"

namespace rlrun::discovery {

struct Record {
  std::string name;
  ClusterId id{};
  Address head{};
  std::string hostname{};  ///< The head's.
  std::string job{};       ///< Its Slurm job, if it has one.
  std::string launch{};  ///< What the nodes of one launch have in common, and no other launch has.
};

bool is_cluster_name(const std::string& name);
std::filesystem::path record_path(const std::string& name);

/// False if there is a record of that name.
bool create_record(const Record& record);
/// Throws if the file is there but is no record.
std::optional<Record> read_record(const std::string& name);
/// Leaves out the files that cannot be read.
std::vector<Record> read_records();
/// Does nothing if the name has passed to another cluster.
void remove_record(const Record& record);

}  // namespace rlrun::discovery

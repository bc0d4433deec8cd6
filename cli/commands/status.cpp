#include "cli/commands/status.hpp"

#include <rlrun/errors.hpp>

#include "cli/inspect/document.hpp"
#include "cli/inspect/tables.hpp"
#include "cli/output/print.hpp"
#include "launchers/cloud/cloud_state.hpp"

namespace rlrun::cli {

void print_status(const Wanted& wanted, bool as_json) try {
  Cluster cluster(wanted);
  const json::value status = document_of(ClusterSnapshot(cluster, ClusterSnapshot::Depth::stores));
  print(as_json ? json_line(status) : tables_of(status));
} catch (const Unreachable& error) {
  if (cloud::clusters_with_state().empty()) throw;
  throw Unreachable(fmt::format("{}. VMs may be left: see `rlrun list`", error.what()));
}

}  // namespace rlrun::cli

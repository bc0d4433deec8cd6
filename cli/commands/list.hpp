// `rlrun list`, which lists the user's clusters.
#pragma once

namespace rlrun::cli {

/// Prints the user's running clusters, and those that have ended but may have left VMs.
void print_clusters(bool as_json);

}  // namespace rlrun::cli

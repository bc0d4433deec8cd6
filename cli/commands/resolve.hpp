// `rlrun resolve`, which prints the address of a service that runs on a cluster.
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

/// The flags and arguments of `rlrun resolve`.
struct Inquiry {
  std::string name;
  bool only_host = false;
  double seconds = 600;
};

/// Waits until the service is ready, and prints its address. Throws `Timeout` after `seconds`.
void print_endpoint(const std::optional<std::string>& cluster, const Inquiry& inquiry);

}  // namespace rlrun::cli

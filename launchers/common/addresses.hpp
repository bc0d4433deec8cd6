// Chooses which of this host's IP addresses the cluster uses. The launcher chooses once, and passes
// the address to the processes that it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::launchers {

std::string address_of_interface(const std::string& interface);

/// Returns the address of the default route, or else of the first non-loopback interface.
std::string default_address();

/// Returns an address at which `peers`, which are host names, can reach this host.
std::string address_for_peers(const std::vector<std::string>& peers);

/// Returns the address to listen on if `host` refers to this host, and nothing otherwise.
std::optional<std::string> own_address_among(const std::string& host,
                                             const std::vector<std::string>& peers);

}  // namespace rlrun::launchers

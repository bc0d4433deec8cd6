// Which of this host's addresses the cluster uses. It is chosen once, and passed on.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlrun::launchers {

std::string address_of_interface(const std::string& interface);

/// That of the default route, or else of the first interface.
std::string default_address();

/// An address at which `peers`, which are host names, can reach this host.
std::string address_for_peers(const std::vector<std::string>& peers);

/// The address to listen on, if `host` means this host.
std::optional<std::string> own_address_among(const std::string& host,
                                             const std::vector<std::string>& peers);

}  // namespace rlrun::launchers

#include "launchers/common/addresses.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/os/environment.hpp"
#include "runtime/link/hosts.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::launchers {
namespace {

/// How many peers to try when looking for the local address that routes to them. Two are enough,
/// since at most one peer is this host. Each try costs seconds if DNS is down.
constexpr std::size_t kPeersToTry = 2;

}  // namespace

std::string address_of_interface(const std::string& interface) {
  std::set<std::string> names;
  for (const link::Interface& candidate : link::list_interfaces()) {
    if (candidate.name == interface) return candidate.address;
    names.insert(candidate.name);
  }
  throw Error(fmt::format("{} has no interface '{}' with an address; it has {}", host_name(),
                          interface, fmt::join(names, ", ")));
}

std::string default_address() {
  // Find the default route by asking the kernel how it would reach an address in a range reserved
  // for examples, such as TEST-NET. No packet is sent.
  for (const char* elsewhere : {"192.0.2.1", "2001:db8::1"}) {
    const auto source = link::source_address_for(elsewhere);
    if (source && link::is_own(*source) && !link::is_loopback(*source)) return *source;
  }
  for (const link::Interface& interface : link::list_interfaces()) {
    if (!link::is_loopback(interface.address)) return interface.address;
  }
  throw Error(host_name() + " has no network interface that other nodes could reach");
}

std::string address_for_peers(const std::vector<std::string>& peers) {
  // Find this host's address from its route to a peer. Resolving its own name would not do, since
  // Debian maps that to 127.0.1.1.
  for (const std::string& peer : peers | std::views::take(kPeersToTry)) {
    try {
      for (const std::string& address : link::resolve(peer)) {
        const auto source = link::source_address_for(address);
        if (source && !link::is_loopback(*source) && *source != address) return *source;
      }
    } catch (const Error&) {
      continue;  // Try the next peer: Slurm's node names need not be in DNS.
    }
  }
  return default_address();
}

std::optional<std::string> own_address_among(const std::string& host,
                                             const std::vector<std::string>& peers) {
  const auto addresses = link::resolve(host);
  for (const std::string& address : addresses) {
    if (link::is_own(address) && !link::is_loopback(address)) return address;
  }
  if (!link::is_loopback(addresses.front())) return std::nullopt;
  const bool meant = host == addresses.front() || host == "localhost";
  return meant ? addresses.front() : address_for_peers(peers);
}

}  // namespace rlrun::launchers

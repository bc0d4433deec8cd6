// Host names, IP addresses and network interfaces.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rlrun::link {

struct HostAndPort {
  std::string host;
  std::uint16_t port = 0;
};
/// Parses HOST:PORT or [IPv6]:PORT. Throws `Error` if `text` is neither.
HostAndPort parse_host_and_port(const std::string& text);

/// Returns the IP addresses of `host`, IPv4 first. Throws if it has none.
std::vector<std::string> resolve(const std::string& host);

bool is_loopback(const std::string& address);

/// Returns whether `address` is outside the loopback and private ranges.
bool is_public(const std::string& address);

/// Returns whether `address` belongs to an interface of this host.
bool is_own(const std::string& address);

struct Interface {
  std::string name;
  std::string address;
};
/// Returns an entry for each address of each interface that is up, IPv4 first. Link-local addresses
/// are left out, since they mean nothing on another host.
std::vector<Interface> list_interfaces();

}  // namespace rlrun::link

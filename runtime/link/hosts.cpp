#include "runtime/link/hosts.hpp"

#include <rlrun/errors.hpp>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/os/fd.hpp"
#include "base/text.hpp"

namespace rlrun::link {
namespace {

std::string numeric(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
              host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

bool is_ipv4(const std::string& address) { return address.find(':') == std::string::npos; }

}  // namespace

HostAndPort parse_host_and_port(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const std::uint16_t port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  if (colon == std::string::npos || host.empty() || port == 0 || (!bracketed && !is_ipv4(host))) {
    throw Error(
        fmt::format("'{}' is not HOST:PORT or [IPv6]:PORT, with a port from 1 to 65535", text));
  }
  return {host, port};
}

std::vector<std::string> resolve(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found); error != 0) {
    throw Error(fmt::format("cannot find the host '{}': {}", host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    addresses.push_back(numeric(entry->ai_addr));
  }
  std::ranges::stable_partition(addresses, is_ipv4);
  return addresses;
}

bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

bool is_public(const std::string& address) {
  if (is_loopback(address)) return false;
  if (!is_ipv4(address)) return address.find(':') != 4 || address.front() != 'f';
  in_addr number{};
  inet_pton(AF_INET, address.c_str(), &number);
  const auto is_in = [own = ntohl(number.s_addr)](unsigned first, unsigned second, unsigned bits) {
    return own >> (32 - bits) == (first << 8U | second) >> (16 - bits);
  };
  return !is_in(10, 0, 8) && !is_in(172, 16, 12) && !is_in(192, 168, 16) && !is_in(100, 64, 10) &&
         !is_in(169, 254, 16);
}

bool is_own(const std::string& address) {
  if (is_loopback(address)) return true;
  const auto interfaces = list_interfaces();
  return std::ranges::find(interfaces, address, &Interface::address) != interfaces.end();
}

std::vector<Interface> list_interfaces() {
  ifaddrs* found = nullptr;
  check(getifaddrs(&found), "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(found, freeifaddrs);
  std::vector<Interface> interfaces;
  for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    if (entry->ifa_addr->sa_family != AF_INET && entry->ifa_addr->sa_family != AF_INET6) continue;
    std::string address = numeric(entry->ifa_addr);
    if (address.starts_with("fe80:") || address.starts_with("169.254.")) continue;
    interfaces.push_back({entry->ifa_name, std::move(address)});
  }
  std::ranges::stable_partition(interfaces, is_ipv4, &Interface::address);
  return interfaces;
}

}  // namespace rlrun::link

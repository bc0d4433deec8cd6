// Unix and TCP sockets. All are non-blocking and close-on-exec.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/fd.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::link {

/// Returns an id that is equal for exactly those processes that share abstract Unix sockets: the
/// boot id plus the network namespace.
std::string machine_id();

/// A process's listening sockets, Unix (`local`) and TCP (`remote`), and their address.
struct Listeners {
  Address address;
  Fd local;
  Fd remote;  ///< The TCP socket. It is empty if `address` has no host.
};

/// Listens on a newly named Unix socket and, unless `host` is empty, on a free TCP port of `host`.
Listeners open_listeners(const std::string& host);

/// Listens on the IP address `host`. If no interface has that address, it is taken to be behind
/// NAT, like a cloud's public address, and the socket listens on all interfaces. Returns nothing if
/// the port is in use.
std::optional<Fd> listen_on(const std::string& host, std::uint16_t port);
/// Reserves a free port, on all addresses of `host`'s family, for a server that binds it with
/// SO_REUSEADDR or SO_REUSEPORT. Nothing listens on it meanwhile.
Fd reserve_port(const std::string& host);
std::uint16_t port_of(const Fd& socket);

/// Binds the abstract Unix socket `name`, as a machine-wide lock. Returns nothing if another
/// process holds it.
std::optional<Fd> take_name(const std::string& name);

/// `connect_local` and `connect_remote` connect to a listener, and throw `Broken` on failure. The
/// TCP connection may still be in progress when it is returned.
Fd connect_local(const std::string& name);
Fd connect_remote(const std::string& host, std::uint16_t port);

/// Accepts a connection. Returns an empty `Fd` if there is none, with the reason in errno.
Fd accept_from(const Fd& listener);

/// Returns the local address of the route to `host`, if there is a route. Sends no packets.
std::optional<std::string> source_address_for(const std::string& host);

}  // namespace rlrun::link

// Sockets. All are non-blocking, and closed on exec.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/fd.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::link {

/// The same for exactly those processes that share abstract Unix sockets.
std::string machine_id();

struct Listeners {
  Address address;
  Fd local;
  Fd remote;  ///< Absent if the address has no host.
};

/// Listens under a fresh socket name and, unless `host` is empty, on a free port of `host`.
Listeners open_listeners(const std::string& host);

/// `host` is numeric. If no interface has it, it is one that the network translates, as a cloud
/// does with a public address, and the socket listens on all. Nothing if another socket has that
/// port.
std::optional<Fd> listen_on(const std::string& host, std::uint16_t port);
/// Keeps a free port, on all addresses of `host`'s family, for a server that binds it with
/// SO_REUSEADDR or SO_REUSEPORT. Nothing listens on it meanwhile.
Fd reserve_port(const std::string& host);
std::uint16_t port_of(const Fd& socket);

/// Only one process of a machine can have a name at a time. Nothing if another has it.
std::optional<Fd> take_name(const std::string& name);

/// These two throw `Broken`. A TCP connection is still being made when it is returned.
Fd connect_local(const std::string& name);
Fd connect_remote(const std::string& host, std::uint16_t port);

/// Empty if there is none to take, with the reason in errno.
Fd accept_from(const Fd& listener);

/// Our own address on the way to `host`, if there is a route. Sends nothing.
std::optional<std::string> source_address_for(const std::string& host);

}  // namespace rlrun::link

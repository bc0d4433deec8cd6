#include "runtime/link/sockets.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/os/files.hpp"
#include "runtime/link/hosts.hpp"
#include "runtime/link/stream.hpp"

namespace rlrun::link {
namespace {

/// A connection breaks when the peer's kernel has acknowledged nothing for this long.
constexpr int kSilenceSeconds = 10;

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

SocketAddress local_address(const std::string& name) {
  SocketAddress address;
  auto* local = reinterpret_cast<sockaddr_un*>(address.get());
  local->sun_family = AF_UNIX;
  // A leading zero byte puts the name in Linux's abstract socket namespace, so there is no file to
  // clean up.
  const std::size_t length = name.copy(local->sun_path + 1, sizeof local->sun_path - 1);
  address.size = offsetof(sockaddr_un, sun_path) + 1 + length;
  return address;
}

SocketAddress remote_address(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw Error(fmt::format("'{}' is not an IP address", host));
  }
  SocketAddress address;
  address.size = found->ai_addrlen;
  std::memcpy(address.get(), found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return address;
}

std::string any_address_like(const std::string& host) {
  return host.find(':') == std::string::npos ? "0.0.0.0" : "::";
}

std::pair<std::string, std::uint16_t> name_of(const Fd& socket) {
  SocketAddress address;
  check(getsockname(socket.get(), address.get(), &address.size), "cannot read a socket's address");
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address.get(), address.size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), std::stoi(port.data())};
}

Fd make_socket(int family) {
  Fd made(
      check(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "cannot make a socket"));
  if (family == AF_UNIX) return made;
  // A listener passes the following options on to the sockets that it accepts.
  const auto set = [&](int level, int option, int value) {
    setsockopt(made.get(), level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Set keepalives and a timeout. By default, TCP takes about 15 minutes to notice an unreachable
  // peer, and never does on an idle connection.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, kSilenceSeconds / 2);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, kSilenceSeconds * 1000);
  return made;
}

Fd connect_to(SocketAddress address) {
  Fd made = make_socket(address.storage.ss_family);
  if (connect(made.get(), address.get(), address.size) != 0 && errno != EINPROGRESS) {
    throw Broken(errno);
  }
  return made;
}

}  // namespace

std::string machine_id() {
  struct stat network{};
  check(stat("/proc/self/ns/net", &network), "cannot read /proc/self/ns/net");
  return fmt::format("{}/{}", read_file("/proc/sys/kernel/random/boot_id").substr(0, 36),
                     network.st_ino);
}

Listeners open_listeners(const std::string& host) {
  Listeners listeners{{machine_id(), fmt::format("rlrun-{:016x}", random_number()), host},
                      make_socket(AF_UNIX),
                      {}};
  SocketAddress address = local_address(listeners.address.socket);
  check(bind(listeners.local.get(), address.get(), address.size), "cannot bind a Unix socket");
  check(listen(listeners.local.get(), SOMAXCONN), "cannot listen on a Unix socket");
  if (!host.empty()) {
    auto remote = listen_on(host, 0);
    if (!remote) throw Error("no port is free on " + host);
    listeners.remote = std::move(*remote);
    listeners.address.port = port_of(listeners.remote);
  }
  return listeners;
}

std::optional<Fd> listen_on(const std::string& host, std::uint16_t port) {
  SocketAddress address = remote_address(is_own(host) ? host : any_address_like(host), port);
  Fd made = make_socket(address.storage.ss_family);
  const int on = 1;
  if (port != 0) setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(made.get(), address.get(), address.size) == 0 && listen(made.get(), SOMAXCONN) == 0) {
    return made;
  }
  if (errno == EADDRINUSE) return std::nullopt;
  throw_errno("cannot listen on " + Address{.host = host, .port = port}.host_and_port());
}

Fd reserve_port(const std::string& host) {
  SocketAddress address = remote_address(any_address_like(host), 0);
  Fd made = make_socket(address.storage.ss_family);
  check(bind(made.get(), address.get(), address.size), "cannot reserve a port");
  // Set the reuse options only after bind, or the kernel could pick a port that another call of
  // this function has reserved.
  const int on = 1;
  setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(made.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
  return made;
}

std::uint16_t port_of(const Fd& socket) { return name_of(socket).second; }

std::optional<Fd> take_name(const std::string& name) {
  SocketAddress address = local_address(name);
  Fd made = make_socket(AF_UNIX);
  if (bind(made.get(), address.get(), address.size) != 0) return std::nullopt;
  return made;
}

Fd connect_local(const std::string& name) { return connect_to(local_address(name)); }

Fd connect_remote(const std::string& host, std::uint16_t port) {
  return connect_to(remote_address(host, port));
}

Fd accept_from(const Fd& listener) {
  return Fd(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

std::optional<std::string> source_address_for(const std::string& host) {
  SocketAddress address = remote_address(host, 1);
  const Fd probe(socket(address.storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!probe || connect(probe.get(), address.get(), address.size) != 0) return std::nullopt;
  return name_of(probe).first;
}

}  // namespace rlrun::link

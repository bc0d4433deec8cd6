#include "support/loopback.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

namespace rlrun::test {
namespace {

sockaddr_in loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

Fd tcp_socket() { return Fd(check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")); }

}  // namespace

ReservedPort::ReservedPort() : socket_(tcp_socket()) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  check(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  const int on = 1;
  check(setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  check(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  number_ = ntohs(address.sin_port);
}

Fd connect_to_port(int port) {
  Fd made = tcp_socket();
  const sockaddr_in address = loopback(port);
  check(connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "connect");
  return made;
}

LoopbackCluster::LoopbackCluster(const User& user, const ClusterShape& shape,
                                 const Words& program) {
  Words command = shape.wrapper + Words{kRlrun} + shape.flags;
  if (shape.nodes > 1) {
    command = command + Words{"--symmetric", "--address", port_.address(), "--min-nodes",
                              std::to_string(shape.nodes)};
  }
  command = command + Words{"--"} + program;
  launchers_.push_back(user.start(command));
  if (shape.nodes == 1) return;
  EXPECT_TRUE(eventually([&] { return std::filesystem::exists(user.folder / "home/clusters"); }))
      << head().output();
  for (int node = 1; node < shape.nodes; ++node) launchers_.push_back(user.start(command));
}

}  // namespace rlrun::test

// What the machine does with no runtime in the way.
//
//     bench_bare local        a Unix socket's round trip, and memcpy
//     bench_bare echo         serves one TCP client
//     bench_bare ping IPV4    that client
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "base/os/fd.hpp"
#include "measure.hpp"

namespace bench {
namespace {

using rlrun::check;
using rlrun::Fd;
using Packet = std::array<char, 64>;

bool send_packet(const Fd& socket, const Packet& packet) {
  return send(socket.get(), packet.data(), packet.size(), MSG_NOSIGNAL) > 0;
}

bool receive_packet(const Fd& socket, Packet& packet) {
  return recv(socket.get(), packet.data(), packet.size(), MSG_WAITALL) > 0;
}

void echo_on(const Fd& socket) {
  Packet packet{};
  while (receive_packet(socket, packet) && send_packet(socket, packet)) continue;
}

void ping_on(const Fd& socket, const std::string& name) {
  Packet packet{};
  report_round_trip(name, [&] {
    if (!send_packet(socket, packet) || !receive_packet(socket, packet)) {
      throw std::runtime_error("the echo has ended");
    }
  });
}

/// Between as many buffers as the put has, so that the cache helps neither.
void measure_memcpy() {
  const std::vector<std::byte> source(kLarge, std::byte{1});
  std::vector<std::vector<std::byte>> targets(5, source);
  report("put_large_gib_per_s", median_of(5, [&, target = targets.begin()]() mutable {
           return 0.25 / seconds_of([&] { std::memcpy(target++->data(), source.data(), kLarge); });
         }));
  if (targets.back() != source) throw std::runtime_error("the copy differs");
}

void local() {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "cannot make sockets");
  const pid_t child = check(fork(), "cannot fork");
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) return echo_on(Fd(ends[1]));
  ping_on(Fd(ends[0]), "call");
  waitpid(child, nullptr, 0);
  measure_memcpy();
}

Fd tcp_socket() {
  Fd made(check(socket(AF_INET, SOCK_STREAM, 0), "cannot make a socket"));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return made;
}

/// The test bed's hosts have no other user of the port.
sockaddr address_of(const char* host) {
  return std::bit_cast<sockaddr>(sockaddr_in{AF_INET, htons(7100), {inet_addr(host)}, {}});
}

void echo() {
  const Fd listener = tcp_socket();
  const sockaddr address = address_of("0.0.0.0");
  check(bind(listener.get(), &address, sizeof address), "cannot bind");
  check(listen(listener.get(), 1), "cannot listen");
  echo_on(Fd(check(accept(listener.get(), nullptr, nullptr), "cannot accept")));
}

void ping(const char* host) {
  const Fd socket = tcp_socket();
  const sockaddr address = address_of(host);
  check(connect(socket.get(), &address, sizeof address), "cannot connect");
  ping_on(socket, "remote_call");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "local") {
    bench::local();
  } else if (mode == "echo") {
    bench::echo();
  } else if (mode == "ping" && argc == 3) {
    bench::ping(argv[2]);
  } else {
    throw std::runtime_error("usage: bench_bare local | echo | ping IPV4");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Runs the internal components (services) of the head or a node daemon on real threads and sockets,
// rather than in a simulation.
#pragma once

#include <future>
#include <mutex>

#include "runtime/link/loop.hpp"
#include "runtime/service/host.hpp"

namespace rlrun::service {

/// The main object of a head or node daemon process. It runs the process's internal components on
/// threads, and connects them to the network.
class Server final : link::Links {
 public:
  /// Creates a server that is never destroyed, not even during stack unwinding, because CAF's
  /// shutdown would block waiting for the server's services.
  static Server& create(link::Credentials credentials) {
    return *new Server(std::move(credentials));
  }

  link::Io& add_service() { return host_.add_service(*this); }
  /// Runs `action` once, on the event loop of `service`, when `fd` is readable.
  void when_readable(int fd, Clock& service, Action action);

  /// Runs the server until `finish` is called, and then exits the process with the status passed to
  /// `finish`. No destructors run, since the kernel reclaims all of the server's resources.
  [[noreturn]] void run(link::Listeners listeners);
  void finish(int status);

 private:
  explicit Server(link::Credentials credentials);
  LinkId connect(const Address& address, link::Target target, link::Handler& handler) override;
  void accept(link::Target target, link::Handler& handler) override;
  void send_frame(LinkId link, std::span<const std::byte> frame) override;
  void send_parts(LinkId link, std::span<const std::byte> first,
                  std::span<const std::byte> second) override;
  void close(LinkId link) override;

  link::Loop loop_;
  Host host_;
  std::once_flag finished_;
  std::promise<int> status_;
};

}  // namespace rlrun::service

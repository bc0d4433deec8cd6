#include "runtime/service/server.hpp"

#include <unistd.h>

namespace rlrun::service {

Server::Server(link::Credentials credentials)
    : loop_(std::move(credentials)), host_(Host::Mode::threads) {}

void Server::when_readable(int fd, Clock& service, Action action) {
  const auto lock = loop_.lock();
  loop_.network().when_readable(fd,
                                [&service, action = std::move(action)] { service.post(action); });
}

void Server::run(link::Listeners listeners) {
  {
    const auto lock = loop_.lock();
    loop_.network().listen(std::move(listeners));
  }
  loop_.start_io_thread();
  const int status = status_.get_future().get();
  const auto lock = loop_.lock();
  loop_.network().flush();
  _exit(status);
}

void Server::finish(int status) {
  std::call_once(finished_, [&] { status_.set_value(status); });
}

LinkId Server::connect(const Address& address, link::Target target, link::Handler& handler) {
  const auto lock = loop_.lock();
  return loop_.network().connect(address, target, handler);
}

void Server::accept(link::Target target, link::Handler& handler) {
  const auto lock = loop_.lock();
  loop_.network().accept(target, handler);
}

void Server::send_frame(LinkId link, std::span<const std::byte> frame) {
  const auto lock = loop_.lock();
  loop_.network().send_frame(link, frame);
}

void Server::send_parts(LinkId link, std::span<const std::byte> first,
                        std::span<const std::byte> second) {
  const auto lock = loop_.lock();
  loop_.network().send_parts(link, first, second);
}

void Server::close(LinkId link) {
  const auto lock = loop_.lock();
  loop_.network().close(link);
}

}  // namespace rlrun::service

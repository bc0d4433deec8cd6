// Links that never leave the process, for services that are stepped by hand.
#pragma once

#include <map>
#include <vector>

#include "runtime/service/host.hpp"

namespace rlrun::test {

/// Its handlers must be a host's, which only queue what they get.
class MemoryLinks final : public link::Links {
 public:
  LinkId connect(const Address& /*address*/, link::Target target, link::Handler& handler) override {
    const LinkId near{last_ += 2};
    ends_[near] = &handler;
    ends_[far_end(near)] = acceptors_.at(target);
    return near;
  }
  void accept(link::Target target, link::Handler& handler) override {
    acceptors_[target] = &handler;
  }

  void send_frame(LinkId link, std::span<const std::byte> frame) override {
    if (ends_.contains(link)) {
      ends_.at(far_end(link))->on_message(far_end(link), wire::FrameReader(frame).root());
    }
  }
  void close(LinkId link) override {
    for (const LinkId end : {link, far_end(link)}) {
      if (const auto entry = ends_.extract(end)) {
        entry.mapped()->on_closed(end, {Failure::Kind::unreachable, "closed"});
      }
    }
  }

 private:
  static LinkId far_end(LinkId link) { return LinkId{raw(link) ^ 1U}; }

  std::map<link::Target, link::Handler*> acceptors_;
  std::map<LinkId, link::Handler*> ends_;
  std::uint64_t last_ = 0;
};

/// A process at the other end of a service, which keeps all that it is sent.
class Peer final : link::Handler {
 public:
  Peer(service::Host& host, link::Target target)
      : host_(host), io_(host.add_service()), link_(io_.connect({}, target, *this)) {}

  /// Returns when all that follows from it has happened.
  template <class Build>
  void send(const Build& build) {
    io_.send(link_, build);
    host_.run();
  }
  void close() {
    io_.close(link_);
    host_.run();
  }

  /// What has come of one kind since the last call.
  std::vector<wire::Kept<wire::Message>> take(wire::Message::Which kind) {
    return std::exchange(received_[kind], {});
  }

 private:
  void on_message(LinkId /*link*/, wire::Reader message) override {
    received_[message.which()].push_back(wire::keep(message));
  }
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  service::Host& host_;
  link::Io& io_;
  LinkId link_;
  std::map<wire::Message::Which, std::vector<wire::Kept<wire::Message>>> received_;
};

}  // namespace rlrun::test

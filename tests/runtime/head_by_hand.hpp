// The real head, stepped by hand, with links to its control service.
#pragma once

#include "runtime/head/head.hpp"
#include "runtime/service/host.hpp"

namespace rlrun::test {

class HeadByHand final : link::Links {
 public:
  explicit HeadByHand(head::JournalStorage& disk)
      : head_(
            {.name = "test", .node_timeout = std::chrono::seconds(10)},
            [this]() -> link::Io& { return *services_.emplace_back(&host_.add_service(*this)); },
            disk, [] {}) {}

  /// The last thing that it sent in reply. Null if it sent nothing.
  wire::Kept<wire::Message> ask(const std::function<void(wire::Builder)>& build,
                                LinkId link = LinkId{1}) {
    control_->on_message(link, *wire::build<wire::Message>(build));
    pass({});
    return std::exchange(answer_, nullptr);
  }
  void pass(Duration time) {
    host_.advance(time);
    while (host_.step()) {
    }
  }
  /// No write to the journal returns from now on. The writer is the head's first service.
  void stall_disk() { service::Host::stop(*services_.front()); }

 private:
  LinkId connect(const Address& /*address*/, link::Target /*target*/,
                 link::Handler& /*handler*/) override {
    return {};
  }
  void accept(link::Target target, link::Handler& handler) override {
    if (target == link::Target::control) control_ = &handler;
  }
  void send_frame(LinkId /*link*/, std::span<const std::byte> frame) override {
    answer_ = wire::keep(wire::FrameReader(frame).root());
  }
  void close(LinkId /*link*/) override {}

  service::Host host_{service::Host::Mode::by_hand};
  std::vector<link::Io*> services_;
  link::Handler* control_ = nullptr;
  wire::Kept<wire::Message> answer_;
  head::Head head_;
};

}  // namespace rlrun::test

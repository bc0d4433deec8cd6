#include "runtime/link/rpc_client.hpp"

#include <fmt/format.h>

namespace rlrun::link {

RpcClient::RpcClient(Io& io, Address address, Target target, std::string peer)
    : io_(io), address_(std::move(address)), target_(target), peer_(std::move(peer)) {}

void RpcClient::introduce_as(ClientId client, Describe describe) {
  client_ = client;
  describe_ = std::move(describe);
  if (link_ != LinkId{}) introduce();
}

void RpcClient::open() {
  if (!std::exchange(opened_, true) && !lost_) connect();
}

void RpcClient::connect() {
  ++attempts_;
  link_ = io_.connect(address_, target_, *this);
  if (client_ != ClientId{}) introduce();
  if (restate_) restate_();
  for (const auto& [number, request] : unanswered_) io_.send_frame(link_, request.frame);
}

void RpcClient::introduce() {
  io_.send(link_, [&](wire::Builder message) {
    auto introduction = message.initIntroduction();
    introduction.setClient(raw(client_));
    introduction.setAttempt(attempts_);
    if (describe_) describe_(introduction);
  });
}

void RpcClient::tell(const Build& build) {
  open();
  io_.send(link_, build);
}

std::uint64_t RpcClient::ask(const Build& build, Listener on_answer) {
  const std::uint64_t number = ++last_request_;
  if (lost_) {
    io_.post([answer = wire::failure_message(*lost_), on_answer = std::move(on_answer)] {
      on_answer(*answer);
    });
    return number;
  }
  open();
  wire::FrameBuilder builder;
  wire::Builder message = builder.root();
  message.setRequest(number);
  build(message);
  const auto frame = builder.finish();
  io_.send_frame(link_, frame);
  const auto kept = patience_ > Duration::zero() ? frame : frame.first(0);
  unanswered_.emplace(number, Request{{kept.begin(), kept.end()}, std::move(on_answer)});
  return number;
}

void RpcClient::close() { lose({Failure::Kind::unreachable, "we closed the link"}); }

void RpcClient::move_to(Address address) {
  close();
  address_ = std::move(address);
  opened_ = false;
  lost_.reset();
  reconnect_policy_.reset();
}

void RpcClient::on_message(LinkId link, wire::Reader message) {
  if (link != link_) return;
  if (message.isExpelled()) {
    return lose({Failure::Kind::unreachable, wire::read(message.getExpelled())});
  }
  heard_ = true;
  reconnect_policy_.reset();
  if (const auto request = unanswered_.extract(message.getRequest())) {
    request.mapped().on_answer(message);
  } else if (on_notice_ && !message.isWelcome()) {
    on_notice_(message);
  }
}

void RpcClient::on_closed(LinkId link, const Failure& why) {
  if (link != link_) return;
  link_ = {};
  const auto pause = reconnect_policy_.after_break(io_.now(), patience_, why.is_hang_up);
  if (!pause || why.kind != Failure::Kind::unreachable) return lose(why);
  io_.after(*pause, [this, last = attempts_] {
    if (!lost_ && opened_ && attempts_ == last) connect();
  });
}

void RpcClient::lose(const Failure& why) {
  if (lost_) return;
  io_.close(std::exchange(link_, {}));
  const bool refused = !heard_ && why.kind == Failure::Kind::error;
  lost_ = Failure{refused ? Failure::Kind::error : Failure::Kind::unreachable,
                  fmt::format("{} {}: {}",
                              heard_    ? "lost"
                              : refused ? "cannot join"
                                        : "cannot reach",
                              peer_, why.text)};
  const auto answer = wire::failure_message(*lost_);
  for (const auto& [number, request] : std::exchange(unanswered_, {})) request.on_answer(*answer);
  if (on_lost_) on_lost_({why.kind, lost_->text});
}

}  // namespace rlrun::link

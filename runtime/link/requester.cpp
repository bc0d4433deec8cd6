#include "runtime/link/requester.hpp"

#include <fmt/format.h>

namespace rlrun::link {

Requester::Requester(Io& io, Address address, Target target, std::string peer)
    : io_(io), address_(std::move(address)), target_(target), peer_(std::move(peer)) {}

void Requester::tell(const Build& build) {
  if (link_ == LinkId{}) link_ = io_.connect(address_, target_, *this);
  io_.send(link_, build);
}

void Requester::ask(const Build& build, Listener on_answer) {
  if (lost_) {
    io_.post([this, on_answer = std::move(on_answer)] { answer_with_loss(on_answer); });
    return;
  }
  tell([&](wire::Builder message) {
    message.setRequest(++last_request_);
    build(message);
  });
  unanswered_.emplace(last_request_, std::move(on_answer));
}

void Requester::close() { io_.close(link_); }

void Requester::on_message(LinkId /*link*/, wire::Reader message) {
  heard_ = true;
  if (const auto request = unanswered_.extract(message.getRequest())) {
    request.mapped()(message);
  } else if (on_notice_) {
    on_notice_(message);
  }
}

void Requester::on_closed(LinkId /*link*/, const Failure& why) {
  const char* what = heard_                             ? "lost"
                     : why.kind == Failure::Kind::error ? "cannot join"
                                                        : "cannot reach";
  lost_ = Failure{why.kind, fmt::format("{} {}: {}", what, peer_, why.text)};
  for (const auto& [request, listener] : std::exchange(unanswered_, {})) answer_with_loss(listener);
  if (on_lost_) on_lost_(*lost_);
}

void Requester::answer_with_loss(const Listener& listener) const {
  wire::FrameBuilder frame;
  wire::Builder message = frame.root();
  wire::write(message.initFailure(), lost_.value_or(Failure{}));
  listener(message.asReader());
}

}  // namespace rlrun::link

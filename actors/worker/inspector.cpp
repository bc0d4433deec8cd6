#include "actors/worker/inspector.hpp"

#include "actors/worker/methods.hpp"

namespace rlrun::detail {

void Inspector::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  const ClientId meant{message.isGetMethods()    ? message.getGetMethods()
                       : message.isGetTimeline() ? message.getGetTimeline()
                                                 : message.getGetActivity()};
  if (meant != self_) {
    return asker.fail(io_, {Failure::Kind::unreachable, "another process has its address now"});
  }
  asker.answer(io_, [&](wire::Builder reply) {
    if (message.isGetMethods()) return describe_methods(reply.initMethods(), instance_.type());
    activity_.write(reply.initActivity(), io_.now(),
                    std::chrono::system_clock::now().time_since_epoch(), message.isGetTimeline());
  });
}

}  // namespace rlrun::detail

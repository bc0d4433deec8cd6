#include "actors/worker/inspector.hpp"

namespace rlrun::detail {

void Inspector::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  const ClientId meant{message.isGetMethods()    ? message.getGetMethods()
                       : message.isGetFrames()   ? message.getGetFrames()
                       : message.isGetTimeline() ? message.getGetTimeline()
                                                 : message.getGetActivity()};
  if (meant != self_) {
    return asker.fail(io_, {Failure::Kind::unreachable, "another process has its address now"});
  }
  if (message.isGetFrames()) {
    return executor_.read_frames([this, asker](const std::string& frames) {
      asker.answer(io_, [&](wire::Builder reply) { reply.setStacks(wire::text(frames)); });
    });
  }
  asker.answer(io_, [&](wire::Builder reply) {
    if (message.isGetMethods()) return executor_.describe(reply.initMethods());
    activity_.write(reply.initActivity(), io_.now(),
                    std::chrono::system_clock::now().time_since_epoch(), message.isGetTimeline());
  });
}

}  // namespace rlrun::detail

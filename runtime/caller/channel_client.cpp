#include "runtime/caller/channel_client.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::caller {

ChannelClient::ChannelClient(const Context& context, Address daemon, const std::string& hostname)
    : holds_(context.holds),
      address_(std::move(daemon)),
      resumes_(address_.machine != context.machine),
      daemon_(context.io, address_, link::Target::channels, "the daemon of " + hostname) {
  if (resumes_) daemon_.set_patience(context.patience);
  daemon_.introduce_as(context.client, [this](wire::Introduction::Builder introduction) {
    introduction.setResumes(resumes_);
    wire::write(introduction.initAwaited(awaited_.size()), awaited_);
  });
  // A message that matches no pending request is an answer that no one waits for any more.
  // Acknowledge it, so that the daemon drops its cached copy.
  daemon_.on_notice([this](wire::Reader answer) { acknowledge(answer.getRequest()); });
}

void ChannelClient::ask(const link::RpcClient::Build& build,
                        std::function<void(refs::Outcome)> done) {
  if (daemon_.is_lost()) daemon_.move_to(address_);
  const auto request = std::make_shared<std::uint64_t>();
  *request = daemon_.ask(build, [this, request, done = std::move(done)](wire::Reader answer) {
    const auto finish = [this, request, done](refs::Outcome outcome, bool was_kept) {
      awaited_.erase(*request);
      if (was_kept) acknowledge(*request);
      done(std::move(outcome));
    };
    if (answer.isFailure()) return finish(wire::read(answer.getFailure()), resumes_);
    if (!answer.isValue()) return finish({}, resumes_);
    refs::Value item = refs::read(answer.getValue(), holds_);
    if (!refs::has_objects(item)) return finish(std::move(item), resumes_);
    holds_.when_recorded([finish, item] {
      if (!refs::has_missed(item)) return finish(item, true);
      finish(Failure{Failure::Kind::unreachable, "the item was freed on its way"}, true);
    });
  });
  awaited_.insert(*request);
}

void ChannelClient::acknowledge(std::uint64_t request) {
  daemon_.tell([&](wire::Builder message) { message.initAcknowledged(1).set(0, request); });
}

}  // namespace rlrun::caller

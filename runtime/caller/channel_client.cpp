#include "runtime/caller/channel_client.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::caller {
namespace {

constexpr std::chrono::seconds kWaitBeforeWatching{1};
constexpr std::chrono::milliseconds kWithdrawalPause{10};

bool is_alive_in(wire::Reader answer, NodeId node) {
  if (!answer.isStatus()) return false;
  for (const auto state : answer.getStatus().getNodes()) {
    if (state.getAlive() && state.getNode().getId() == raw(node)) return true;
  }
  return false;
}

}  // namespace

ChannelClient::ChannelClient(const Context& context, NodeId node, Address daemon,
                             const std::string& hostname)
    : context_(context),
      node_(node),
      address_(std::move(daemon)),
      resumes_(address_.machine != context.machine),
      daemon_(context.io, address_, link::Target::channels, "the daemon of " + hostname) {
  if (resumes_) daemon_.set_patience(context.patience);
  daemon_.introduce_as(context.client, [this](wire::Introduction::Builder introduction) {
    introduction.setResumes(resumes_);
    introduction.setIsDriver(context_.is_driver);
    wire::write(introduction.initAwaited(awaited_.size()), awaited_);
  });
  // A reply that matches no pending request belongs to a request that was abandoned. Acknowledge
  // the reply anyway, so that the node daemon frees its cached copy.
  daemon_.on_notice([this](wire::Reader answer) { acknowledge(answer.getRequest()); });
}

std::uint64_t ChannelClient::ask(const link::RpcClient::Build& build,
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
    refs::Value item = refs::read(answer.getValue(), context_.holds);
    if (!refs::has_objects(item)) return finish(std::move(item), resumes_);
    context_.holds.when_recorded(refs::holds_in(item), [finish, item] {
      if (!refs::has_missed(item)) return finish(item, true);
      finish(Failure{Failure::Kind::unreachable, "the item was freed on its way"}, true);
    });
  });
  awaited_.insert(*request);
  watch_node(kWaitBeforeWatching);
  return *request;
}

void ChannelClient::withdraw(std::uint64_t request) {
  if (!awaited_.contains(request)) return;
  // Repeat the cancellation until the original request is answered. The daemon ignores the
  // cancellation of a request that it has not queued yet, such as a send that is waiting for its
  // holds to be recorded.
  ask([&](wire::Builder message) { message.setWithdraw(request); },
      [this, request](const refs::Outcome& /*answer*/) {
        if (!awaited_.contains(request)) return;
        context_.io.after(kWithdrawalPause, [this, request] { withdraw(request); });
      });
}

void ChannelClient::watch_node(Duration pause) {
  if (context_.patience == forever || awaited_.empty() || std::exchange(is_watching_, true)) return;
  context_.io.after(pause, [this, newest = *awaited_.rbegin()] {
    if (awaited_.empty() || *awaited_.begin() > newest) {
      is_watching_ = false;
      return watch_node(kWaitBeforeWatching);
    }
    context_.control.ask([](wire::Builder message) { message.setAwaitNodes(0); },
                         [this](wire::Reader answer) {
                           is_watching_ = false;
                           if (!is_alive_in(answer, node_)) return daemon_.close();
                           watch_node(context_.patience / 4);
                         });
  });
}

void ChannelClient::acknowledge(std::uint64_t request) {
  daemon_.tell([&](wire::Builder message) { message.initAcknowledged(1).set(0, request); });
}

}  // namespace rlrun::caller
